"""Sends one request and streams its events, whatever the protocol. It is slow to import: see `sdk.py`."""

import asyncio
import json
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress

import httpx2

from superagent.core.environment import Environment
from superagent.core.text import JsonObject, clean, decode, one_line
from superagent.model.endpoints import request_headers
from superagent.model.failures import ModelError, TransientError
from superagent.model.protocols.base import Listener, ModelProtocol, ServerEvent
from superagent.model.protocols.wire import as_object
from superagent.model.providers import ModelChoice
from superagent.model.response import ModelResponse
from superagent.system.http import is_loopback, make_client

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 120
KEPT_ALIVE_STALLS = 2  # A server that sends only keep-alives and empty events gets this many times as long.
DRAIN_SECONDS = 0.25
MAX_RESPONSE_BYTES = 128 * 2**20
MAX_ERROR_BYTES = 64 * 2**10
MAX_ERROR_SECONDS = 10
MAX_IDLE_EVENTS = 100_000  # In a row, with nothing in them.
MAX_INFO_BYTES = 16 * 2**20
INFO_SECONDS = 3

# Older llama.cpp sends `error: {"code"…`, a field that event streams do not have. The lookahead cannot
# match inside a JSON string, wherever the network splits one.
_ERROR_FIELD = re.compile(rb'^error:(?= ?\{"\w)', re.MULTILINE)


class Transport:
    def __init__(
        self, choice: ModelChoice, protocol: ModelProtocol, env: Environment, stall_seconds: float
    ) -> None:
        self._choice = choice
        self._protocol = protocol
        self._env = env
        self._stall_seconds = stall_seconds
        self._was_reached = False
        timeout = httpx2.Timeout(stall_seconds, connect=CONNECT_SECONDS)
        try:
            self._client = make_client(
                choice.base_url, env, timeout=timeout, keepalive_seconds=KEEP_ALIVE_SECONDS
            )
            self._client.event_hooks = {"response": [_cap_error_body]}
            self._send = protocol.make_sender(self._client, env)
        except (httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
            raise ModelError(
                f"No connection to {choice.base_url} can be set up: {one_line(str(error), 200)}\n"
                "Check the base URL, and the proxy and SSL_CERT_FILE variables."
            ) from None

    async def close(self) -> None:
        await self._client.aclose()

    async def get_json(self, url: str) -> JsonObject:
        """Fetch what the server tells about itself. Nothing depends on it, so any failure gives {}."""
        headers = request_headers(self._choice, self._env)
        body = bytearray()
        with suppress(httpx2.HTTPError, OSError, ValueError, RecursionError):
            async with (
                asyncio.timeout(INFO_SECONDS),
                self._client.stream("GET", url, headers=headers) as response,
            ):
                async for data in response.aiter_bytes():
                    body += data
                    if len(body) > MAX_INFO_BYTES:
                        return {}
            if response.is_success:
                return as_object(json.loads(body))
        return {}

    async def exchange(self, body: bytes, listener: Listener) -> ModelResponse:
        """Send the body once, and have the protocol decode the response."""
        try:
            response = await self._send(body)
            self._was_reached = True
            async with aclosing(response):
                return await self._read(response, listener)
        except (httpx2.RequestError, OSError) as error:
            raise self._network_error(error) from None

    async def _read(self, response: httpx2.Response, listener: Listener) -> ModelResponse:
        if not response.is_success:
            body = await response.aread()
            text = decode(body[:MAX_ERROR_BYTES])  # A compressed body may have grown.
            raise self._protocol.classify_error(response.status_code, text, response.headers)
        async with aclosing(self._events(response, listener)) as events:
            result = await self._protocol.decode(events, listener)
            await _drain(events)
        return result

    async def _events(self, response: httpx2.Response, listener: Listener) -> AsyncGenerator[ServerEvent]:
        reader = _EventReader(response, self._choice, listener, KEPT_ALIVE_STALLS * self._stall_seconds)
        try:
            async for event in reader.events():
                yield event
        except (httpx2.RequestError, OSError) as error:
            # The protocol sees this, since it knows whether the response was already complete.
            raise self._network_error(error) from None

    def _network_error(self, error: BaseException) -> Exception:
        url = self._choice.base_url
        if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
            return TransientError(f"{self._choice} sent nothing for {self._stall_seconds:g} s.")
        if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return TransientError(f"The connection to {url} broke ({_root_cause(error)}).")

        cause = f"{url} cannot be reached ({_root_cause(error)})."
        if is_loopback(url):
            return ModelError(f"{cause} Start the model server, or correct the base URL.")
        if self._was_reached:
            # A network that drops out in the middle of long work often comes back.
            return TransientError(cause)
        return ModelError(f"{cause} Check the network, or correct the base URL.")


async def _cap_error_body(response: httpx2.Response) -> None:
    """This runs inside the HTTP client, because the openai package reads an error's body by itself."""
    if not response.is_success and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _CappedStream(response.stream)


class _CappedStream(httpx2.AsyncByteStream):
    """The start of a body, as far as it arrives in good time."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        start = bytearray()
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_ERROR_SECONDS):
                async for data in self._stream:
                    start += data
                    if len(start) >= MAX_ERROR_BYTES:
                        break
        yield bytes(start[:MAX_ERROR_BYTES])

    async def aclose(self) -> None:
        await self._stream.aclose()


class _EventReader:
    """Reads one response through httpx2's event source, with limits on its size and its silence."""

    def __init__(
        self, response: httpx2.Response, choice: ModelChoice, listener: Listener, max_quiet_seconds: float
    ) -> None:
        self._response = response
        self._choice = choice
        self._max_quiet_seconds = max_quiet_seconds
        self._listener = listener
        self._is_stream = "event-stream" in response.headers.get("content-type", "")
        self._body = bytearray()  # Kept until the response proves to be a stream.

    async def events(self) -> AsyncIterator[ServerEvent]:
        # The event source insists on this content type, and not every server that streams sends it.
        stream = httpx2.Response(
            status_code=200,
            headers={"content-type": "text/event-stream"},
            content=self._bytes(),
            request=self._response.request,
        )
        async for event in httpx2.EventSource(stream, max_event_size=None):
            if event.data.strip() or event.event == "error":
                self._is_stream = True
                self._listener.idle_events += 1
                yield ServerEvent(event.event, clean(event.data))
        if not self._is_stream:
            yield ServerEvent("message", decode(self._body), is_whole_body=True)

    async def _bytes(self) -> AsyncIterator[bytes]:
        size = 0
        async for data in self._response.aiter_bytes():
            size += len(data)
            if size > MAX_RESPONSE_BYTES:
                limit = MAX_RESPONSE_BYTES >> 20
                raise ModelError(f"The answer passed {limit} MiB. Limit the server's output.")
            if not self._is_stream:
                self._body += data
            yield _ERROR_FIELD.sub(b"event: error\ndata:", data)

            # By now the event source has handed over any events in those bytes.
            quiet_seconds = time.monotonic() - self._listener.progressed_at
            if quiet_seconds > self._max_quiet_seconds or self._listener.idle_events > MAX_IDLE_EVENTS:
                raise TransientError(
                    f"{self._choice} sent nothing but keep-alives and empty chunks for {quiet_seconds:.0f} s."
                )
        yield b"\n\n"  # Ends a last event that the server left open.


async def _drain(events: AsyncIterator[ServerEvent]) -> None:
    """Read the response to its end, since only then can the connection be used again."""
    with suppress(TimeoutError, TransientError):
        async with asyncio.timeout(DRAIN_SECONDS):
            async for _ in events:
                pass


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return one_line(str(error), 150) or "no answer"
