"""What the client and the transport need from a protocol."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from superagent.core.environment import Environment
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse

if TYPE_CHECKING:
    import httpx2

# Posts a body, and returns the response before its content is read, whatever its status.
Send = Callable[[bytes], Awaitable["httpx2.Response"]]


class ServerEvent(NamedTuple):
    """One event of a streamed response."""

    name: str
    data: str
    is_whole_body: bool = False  # The server did not stream, and `data` is all that it sent.


class ModelProtocol(Protocol):
    """One API's wire format. An instance serves one model, so it may keep what it has encoded."""

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        """Return the function that posts to this API's path, with its headers."""

    def encode(self, request: ModelRequest) -> bytes:
        """Return the request's body. Messages that the previous request held must not be encoded again."""

    async def decode(
        self, events: AsyncIterator[ServerEvent], on_text: Callable[[str], None]
    ) -> ModelResponse:
        """Read one response, and pass its text to `on_text` as it arrives.

        It raises what `classify_error` returns, and `events` raises TransientError if the stream breaks.
        """

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        """Return a ModelError, a TransientError or OptionsChanged for a server's error."""
