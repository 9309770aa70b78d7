"""The host that hooks get when the agent above them is another program."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.host import SystemOne
from superagent.core.text import JsonObject


class ExternalHost(NamedTuple):
    find_system_one: Callable[[], SystemOne]
    session_id: str
    permission_mode: str = "default"
    model_name: str = ""
    subagent: str = ""
    messages: Sequence[JsonObject] = ()
    turn_start: int = 0

    @property
    def system_one(self) -> SystemOne:
        return self.find_system_one()

    def seen_digest(self, path: str) -> str | None:
        return None

    def note_file(self, path: str, digest: str) -> None:
        """The other agent keeps track of what it has read."""

    def add_message(self, role: str, content: str, key: str = "", *, once: bool = False) -> None:
        raise _out_of_reach("conversation")

    def start_in_background(self, work: Coroutine[Any, Any, object]) -> None:
        """Such work is a sub-agent, and none can run."""
        work.close()

    async def complete(
        self, messages: Sequence[JsonObject], model_name: str | None = None, max_tokens: int | None = None
    ) -> str:
        raise _out_of_reach("model")

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        raise _out_of_reach("sub-agents")


def _out_of_reach(what: str) -> SuperagentError:
    return SuperagentError(f"A hook cannot use the {what} of another agent. Run this one in Superagent.")
