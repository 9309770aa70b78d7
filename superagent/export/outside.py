"""The host that hooks get when the agent above them is another program."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.host import SystemOne
from superagent.core.messages import Message, Role


class ExternalHost(NamedTuple):
    find_system_one: Callable[[], SystemOne]
    session_id: str
    permission_mode: str = "default"
    model_name: str = ""
    subagent: str = ""
    messages: Sequence[Message] = ()
    turn_start: int = 0

    @property
    def system_one(self) -> SystemOne:
        return self.find_system_one()

    def seen_digest(self, path: str) -> str | None:
        return None

    def note_file(self, path: str, digest: str) -> None:
        """The other agent keeps track of what it has read."""

    def uses_skill(self, path: str) -> bool:
        """The other agent runs a skill's own hooks itself."""
        return False

    def use_skill(self, path: str) -> None:
        """See `uses_skill`."""

    def add_context(self, text: str) -> None:
        """The other agent has had its reply already."""

    def add_message(self, role: Role, content: str, key: str = "", *, once: bool = False) -> None:
        raise _unavailable("conversation")

    def start_in_background(self, work: Coroutine[Any, Any, object]) -> None:
        """Drop the work: it is always a sub-agent, and none can run here."""
        work.close()

    async def complete(
        self,
        messages: Sequence[Message],
        model_name: str | None = None,
        max_tokens: int | None = None,
        sampling: Mapping[str, object] | None = None,
    ) -> str:
        raise _unavailable("model")

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        raise _unavailable("sub-agents")


def _unavailable(what: str) -> SuperagentError:
    return SuperagentError(f"A hook cannot use the {what} of another agent. Run this one in Superagent.")
