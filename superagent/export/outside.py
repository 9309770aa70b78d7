"""The hooks, and the host that they get, when the agent above them is another program."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple

from superagent.core.console import Console
from superagent.core.errors import SuperagentError
from superagent.core.host import SystemOne
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.exported import ExportedCatalog, ExportedHub
from superagent.hooks.formats import flag_sources


class HookFlags(NamedTuple):
    """The flags of the command line that say which hooks run, and how."""

    activate: Sequence[str] = ()
    no_hooks: bool = False
    strict_hooks: bool = False
    hooks: str | None = None
    system_one: str | None = None

    @classmethod
    def of(cls, options: object) -> "HookFlags":
        return cls(*(getattr(options, name) for name in cls._fields))


NO_FLAGS = HookFlags()


def open_hub(project: Project, agent: str | None, flags: HookFlags, console: Console) -> ExportedHub:
    """With an agent, only the hooks that were exported to it, and those that the flags name."""
    extra = flag_sources(flags.hooks, project)
    catalog = ExportedCatalog(project, agent, extra, disabled=flags.no_hooks, strict=flags.strict_hooks)
    if flags.activate:
        catalog.activate_for_this_run(flags.activate)
    return ExportedHub(catalog, console, flags.system_one or "")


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
