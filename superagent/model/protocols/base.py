"""What the client and the transport need from a protocol."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from superagent.core.environment import Environment
from superagent.core.text import clean
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse
from superagent.model.usage import Usage

if TYPE_CHECKING:
    import httpx2

# Posts a body, and returns the response before its content is read, whatever its status.
Send = Callable[[bytes], Awaitable["httpx2.Response"]]


class ServerEvent(NamedTuple):
    """One event of a streamed response."""

    name: str
    data: str
    is_whole_body: bool = False  # The server did not stream, and `data` is all that it sent.


class Listener:
    """Follows one response as it arrives. This class shows nothing, and a subclass may."""

    def __init__(self) -> None:
        self.usage = Usage()  # What the server has counted so far. A failed request may be billed too.
        self.progressed_at = time.monotonic()
        self.idle_events = 0  # Those since the response last grew.
        self._has_reasoning = False

    def progress(self) -> None:
        """Note that the response has grown."""
        self.progressed_at = time.monotonic()
        self.idle_events = 0

    def text(self, piece: str) -> None:
        if piece:
            self.progress()
            self._show_text(clean(piece))

    def reasoning(self, piece: str) -> None:
        if piece:
            self.progress()
            self._has_reasoning = True
            self._show_reasoning(clean(piece))

    def end_reasoning_paragraph(self) -> None:
        if self._has_reasoning:
            self._show_reasoning("\n\n")

    def _show_text(self, piece: str) -> None:
        pass

    def _show_reasoning(self, piece: str) -> None:
        pass


class ModelProtocol(Protocol):
    """One API's wire format. An instance serves one model, so it may keep what it has encoded."""

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        """Return the function that posts to this API's path, with its headers."""

    def encode(self, request: ModelRequest) -> bytes:
        """Return the request's body. Messages that the previous request held must not be encoded again."""

    async def decode(self, events: AsyncIterator[ServerEvent], listener: Listener) -> ModelResponse:
        """Read one response, and tell the listener of all that arrives.

        It raises what `classify_error` returns, and `events` raises TransientError if the stream breaks.
        """

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        """Return a ModelError, a TransientError or OptionsChanged for a server's error."""
