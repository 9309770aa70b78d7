"""What hooks may know of, and ask of, the agent above them."""

from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from superagent.core.messages import Message, Role


class SystemOne(NamedTuple):
    """Where the command line and the project's files say that System One is."""

    flag: str = ""
    project_base: str = ""
    project_model: str = ""


class Host(Protocol):
    @property
    def session_id(self) -> str: ...

    @property
    def permission_mode(self) -> str: ...

    @property
    def subagent(self) -> str:
        """The sub-agent's name; empty for the main agent."""

    @property
    def model_name(self) -> str: ...

    @property
    def messages(self) -> Sequence[Message]:
        """The conversation so far, without the system prompt."""

    @property
    def turn_start(self) -> int:
        """Where in `messages` the current turn began."""

    @property
    def system_one(self) -> SystemOne: ...

    def seen_digest(self, path: str) -> str | None:
        """Return the digest of a file as this agent last read or wrote it."""

    def note_file(self, path: str, digest: str) -> None:
        """Remember the digest of a file that this agent has just read or written."""

    def uses_skill(self, path: str) -> bool:
        """Return whether this conversation has loaded the skill or command in this file."""

    def use_skill(self, path: str) -> None:
        """Have the handlers in this file's front matter run for the rest of the conversation."""

    def add_context(self, text: str) -> None:
        """Give the model this text along with the next message."""

    def add_message(self, role: Role, content: str, key: str = "", *, once: bool = False) -> None:
        """Add a message before the next request; with `once`, only if none had that key."""

    def start_in_background(self, work: Coroutine[Any, Any, object]) -> None:
        """Run the work without waiting for it."""

    async def complete(
        self,
        messages: Sequence[Message],
        model_name: str | None = None,
        max_tokens: int | None = None,
        sampling: Mapping[str, object] | None = None,
    ) -> str:
        """Make one model call, which fires no hooks, and return its text. Raises SuperagentError."""

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        """Run a sub-agent, and return its final answer. Raises SuperagentError.

        The handler `caller` (hook:name) does not fire for it.
        """
