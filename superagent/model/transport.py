"""One streamed request through the openai client. It is slow to import: see `sdk.py`."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
import openai

from superagent.core.text import JsonObject, decode, one_line
from superagent.model.failures import ModelError, Transient, failure_for
from superagent.model.providers import OPENAI, ModelChoice

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 120
KEPT_ALIVE_STALLS = 2  # A server that sends comments meanwhile gets this many times as long.
DRAIN_SECONDS = 0.25
MAX_RESPONSE_BYTES = 128 * 2**20


class Transport:
    def __init__(self, choice: ModelChoice, stall_seconds: float) -> None:
        self._choice, self._stall_seconds = choice, stall_seconds
        self._headers = _header_overrides(choice)
        self._was_reached = False
        try:
            self._client = _make_client(choice, stall_seconds)
        except (httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
            raise ModelError(
                f"No connection to {choice.base_url} can be set up: {one_line(str(error), 200)}\n"
                "Check the base URL, and the proxy and SSL_CERT_FILE variables."
            ) from None

    async def close(self) -> None:
        await self._client.close()

    async def exchange(self, body: bytes, on_chunk: Callable[[JsonObject], None]) -> bool:
        """Returns whether the server marked the end. Bytes in and out skip the SDK's slow typed layers."""
        try:
            response = await self._client.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                content=body,
                options={"headers": self._headers},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            assert isinstance(response, httpx2.Response)
            self._was_reached = True
            try:
                return await self._read(response, on_chunk)
            finally:
                await response.aclose()
        except openai.APIStatusError as error:
            self._was_reached = True
            refusal = error.response
            raise failure_for(self._choice, refusal.status_code, refusal.text, refusal.headers) from None
        except openai.APIConnectionError as error:
            raise self._network_failure(error.__cause__ or error) from None
        except (httpx2.RequestError, OSError) as error:
            raise self._network_failure(error) from None

    async def _read(self, response: httpx2.Response, on_chunk: Callable[[JsonObject], None]) -> bool:
        lines = _lines(response)
        other: list[bytes] = []
        is_stream = "event-stream" in response.headers.get("content-type", "")
        heard, is_error = time.monotonic(), False
        async for line in lines:
            name, _, data = line.partition(b":")
            if name == b"error" or (is_error and name == b"data"):  # The first is older llama.cpp's.
                raise failure_for(self._choice, 200, decode(data), {})
            if name != b"data":
                other.append(line)
                is_error = data.strip() == b"error" if name == b"event" else is_error
                if (quiet := time.monotonic() - heard) > KEPT_ALIVE_STALLS * self._stall_seconds:
                    raise Transient(f"{self._choice} sent nothing but keep-alives for {quiet:.0f} s.")
            elif data.strip() == b"[DONE]":
                await _drain(lines)
                return True
            elif data.strip():
                is_stream, heard = True, time.monotonic()
                if (chunk := self._parse(data)) is None:
                    raise Transient(f"{self._choice} sent a broken chunk: {one_line(decode(data), 80)}.")
                on_chunk(chunk)
        if is_stream:
            return False
        whole = self._parse(b"\n".join(other))
        if not whole or "choices" not in whole:
            raise ModelError(
                f"{self._choice.base_url} did not answer as a Chat Completions API. "
                "Check the base URL: most end in /v1."
            )
        on_chunk(whole)
        return True

    def _parse(self, data: bytes) -> JsonObject | None:
        text = decode(data)
        try:
            chunk = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if not isinstance(chunk, dict):
            return None
        if chunk.get("error") or chunk.get("object") == "error":
            raise failure_for(self._choice, 200, text, {})
        match chunk:
            case {"choices": [{"error": error}, *_]} if error:  # OpenRouter.
                raise failure_for(self._choice, 200, json.dumps({"error": error}), {})
        return chunk

    def _network_failure(self, error: BaseException) -> Exception:
        url = self._choice.base_url
        if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
            return Transient(f"{self._choice} sent nothing for {self._stall_seconds:g} s.")
        if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Transient(f"The connection to {url} broke ({_root_cause(error)}).")
        cause = f"{url} cannot be reached ({_root_cause(error)})."
        # A network that drops out in the middle of long work often comes back.
        if self._was_reached and not _is_local(url):
            return Transient(cause)
        fix = "Start the model server" if _is_local(url) else "Check the network"
        return ModelError(f"{cause} {fix}, or correct the base URL.")


def _make_client(choice: ModelChoice, stall_seconds: float) -> openai.AsyncOpenAI:
    timeout = httpx2.Timeout(stall_seconds, connect=CONNECT_SECONDS)
    is_plain = choice.base_url.startswith("http:")
    http_client = httpx2.AsyncClient(
        timeout=timeout,
        limits=httpx2.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        follow_redirects=False,
        # A proxy cannot reach this machine's own ports. For https the variables also name certificates.
        trust_env=not (_is_local(choice.base_url) and is_plain),
        # Loading certificates takes 50 ms. Plain HTTP needs none, so it gets a context that trusts nobody.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True,
    )
    return openai.AsyncOpenAI(
        api_key=choice.api_key or "unused",
        admin_api_key="",
        base_url=choice.base_url,
        timeout=timeout,
        max_retries=0,
        http_client=http_client,
    )


def _header_overrides(choice: ModelChoice) -> dict[str, str | openai.Omit]:
    """The SDK adds headers from OPENAI_* variables, which are meant for OpenAI alone."""
    if choice.preset == OPENAI:
        return {}
    custom = [
        line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    ]
    names = ["openai-organization", "openai-project", *(name.lower() for name in custom if name)]
    headers: dict[str, str | openai.Omit] = dict.fromkeys(names, openai.omit)
    return headers | {"authorization": f"Bearer {choice.api_key}" if choice.api_key else openai.omit}


async def _lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Split as bytes: text would also break at U+2028, which JSON strings may hold."""
    unfinished: list[bytes] = []
    size = 0
    async for data in response.aiter_bytes():
        if (size := size + len(data)) > MAX_RESPONSE_BYTES:
            raise ModelError(f"The answer passed {MAX_RESPONSE_BYTES >> 20} MiB. Limit the server's output.")
        unfinished.append(data)
        if b"\n" in data:
            *lines, rest = b"".join(unfinished).split(b"\n")
            unfinished = [rest]
            for line in lines:
                yield line
    yield b"".join(unfinished)


async def _drain(lines: AsyncIterator[bytes]) -> None:
    """Only a response that was read to its end leaves the connection usable."""
    with suppress(TimeoutError, httpx2.RequestError):
        async with asyncio.timeout(DRAIN_SECONDS):
            async for _ in lines:
                pass


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner.exceptions[0] if isinstance(inner, BaseExceptionGroup) else inner
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return one_line(str(error), 150) or "no answer"
