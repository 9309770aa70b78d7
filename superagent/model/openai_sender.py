"""Posts requests through the openai client. It is slow to import: see `sdk.py`."""

import httpx2
import openai

from superagent.core.environment import Environment
from superagent.model.endpoints import endpoint_url, request_headers
from superagent.model.providers import ModelChoice


class OpenAISender:
    def __init__(
        self, choice: ModelChoice, path: str, http_client: httpx2.AsyncClient, env: Environment
    ) -> None:
        self._url = endpoint_url(choice.base_url, path)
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
                self._url,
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
    headers["user-agent"] = client.user_agent
    headers["authorization"] = openai.omit
    headers.update(request_headers(choice, env))
    return headers
