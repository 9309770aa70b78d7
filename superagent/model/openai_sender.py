"""Posts requests through the openai client. It is slow to import: see `sdk.py`."""

import httpx2
import openai

from superagent.core.environment import Environment
from superagent.model.providers import OPENAI, ModelChoice


class OpenAISender:
    def __init__(
        self, choice: ModelChoice, path: str, http_client: httpx2.AsyncClient, env: Environment
    ) -> None:
        self._path = path
        self._client = openai.AsyncOpenAI(
            api_key=choice.api_key or "unused",
            admin_api_key="",
            base_url=choice.base_url,
            timeout=http_client.timeout,
            max_retries=0,
            http_client=http_client,
        )
        self._headers = _headers(self._client, choice, env)

    async def send(self, body: bytes) -> httpx2.Response:
        """Post the body. Bytes in and out skip the SDK's slow typed layers."""
        try:
            response = await self._client.post(
                self._path,
                cast_to=httpx2.Response,
                content=body,
                options={"headers": self._headers},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.RequestError):
                cause = error.__cause__
            else:
                cause = httpx2.RequestError(str(error))
                cause.__cause__ = error.__cause__
        else:
            assert isinstance(response, httpx2.Response)
            return response
        # Raised outside the handler, so that the chain of causes does not lead back to the SDK's error.
        raise cause


def _headers(
    client: openai.AsyncOpenAI, choice: ModelChoice, env: Environment
) -> dict[str, str | openai.Omit]:
    """Replace the headers that the SDK took from this process's OPENAI_* variables."""
    headers: dict[str, str | openai.Omit] = {}
    for name in client.default_headers:
        if not name.lower().startswith("x-stainless-"):  # Those describe the SDK itself.
            headers[name.lower()] = openai.omit
    headers["accept"] = "application/json"
    headers["content-type"] = "application/json"
    headers["user-agent"] = client.user_agent
    headers["authorization"] = openai.omit
    if choice.api_key:
        headers["authorization"] = f"Bearer {choice.api_key}"
    if choice.preset == OPENAI:
        headers.update(_account_headers(env))
    return headers


def _account_headers(env: Environment) -> dict[str, str]:
    """Read the SDK's variables for headers, which are meant for OpenAI alone."""
    headers = {}
    if "OPENAI_ORG_ID" in env:
        headers["openai-organization"] = env["OPENAI_ORG_ID"]
    if "OPENAI_PROJECT_ID" in env:
        headers["openai-project"] = env["OPENAI_PROJECT_ID"]
    for line in env.get("OPENAI_CUSTOM_HEADERS", "").split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip().lower()] = value.strip()
    return headers
