"""What passes between an agent's adapter and the engine."""

import os
from collections.abc import Callable
from typing import NamedTuple, Protocol

from superagent.core.text import JsonObject
from superagent.hooks.event_table import Event
from superagent.hooks.events import Decision


class NativeCall(NamedTuple):
    """A tool call in our names."""

    name: str
    args: JsonObject
    # Turns rewritten arguments into the agent's own. None where it has no way to take them.
    restore: Callable[[JsonObject], JsonObject] | None = None


class HookOutcome(NamedTuple):
    event: Event
    decision: Decision | None = None
    reason: str = ""
    context: str = ""
    tool_input: JsonObject | None = None  # Rewritten, in the agent's terms.
    result: str | None = None  # Rewritten.
    halt: bool = False

    @property
    def explanation(self) -> str:
        return "\n\n".join(filter(None, (self.reason, self.context)))


class Adapter(Protocol):
    """A plain module for each agent."""

    def calls(self, payload: JsonObject) -> list[NativeCall]:
        """One at least."""

    def served_tool(self, payload: JsonObject) -> str:
        """The tool's name if the call goes to our own MCP server."""

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        """The tool's result, and whether it is an error."""

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject: ...


def anchored(call: NativeCall, folder: str) -> NativeCall:
    """Hooks take a relative path as the project's, but the agent may work in another folder."""
    if call.name not in ("read_file", "file_write", "file_edit", "glob", "grep", "list_files"):
        return call
    paths = {key: call.args[key] for key in ("file_path", "path") if isinstance(call.args.get(key), str)}
    absolute = {key: os.path.join(folder, os.path.expanduser(path)) for key, path in paths.items()}
    return call._replace(args=call.args | absolute)
