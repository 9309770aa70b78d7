"""Finds the misspelt names in a test case, which would let it pass without reaching the hook's logic."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from superagent.authoring.check.matchers import KnownNames
from superagent.authoring.dry_run import DryRunInput, DryRunSession, handlers_for
from superagent.authoring.payloads import NAME_FIELDS
from superagent.core.frozen import frozen
from superagent.core.text import JsonObject, decode
from superagent.core.tool import Tool
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import EVENTS, Event

_NAME_CUTOFF = 0.75
_REQUIRED_ARGUMENT_CUTOFF = 0.6

# Tools of other agents that have no counterpart here, and so no row in the table of tools.
_FOREIGN_TOOLS = re.compile(
    r"""
      mcp_.* | .+__.+
    | Web(?:Fetch|Search) | Notebook(?:Edit|Read) | Todo(?:Read|Write) | Cron(?:Create|Delete|List)
    | Task(?:Create|Get|List|Output|Stop|Update) | LSP | ScheduleWakeup
    | apply_patch | read_many_files | grep_files | list_dir | web_(?:fetch|search)
    """,
    re.VERBOSE,
)


@frozen
class TypoFinder:
    session: DryRunSession
    known: KnownNames
    tools: Mapping[str, Tool]

    def find(self, hook: Hook, given: DryRunInput) -> list[str]:
        """Return a sentence for each mistake in an event's tool name, arguments or command name."""
        if given.kind != "event":
            return []
        event = Event(given.name)
        subject = EVENTS[event].subject
        if not subject:
            return []
        fields = self.session.event_context(event, given.input).fields
        name = fields[NAME_FIELDS[subject]]
        if subject == "command":
            return list(self._command_typos(hook, name))
        if name in self.known["tool"]:
            return list(self._argument_typos(hook, name, given.input.get("args", {})))
        return list(self._tool_typos(hook, given, name))

    def _command_typos(self, hook: Hook, name: str) -> Iterator[str]:
        if name in self.known["command"] or _mentions(hook, name):
            return
        closest = _closest(name, self.known["command"], _NAME_CUTOFF)
        advice = f"Did you mean {closest}?" if closest else "Name one that /help lists."
        yield f'There is no command "{name}". {advice}'

    def _tool_typos(self, hook: Hook, given: DryRunInput, name: str) -> Iterator[str]:
        if _FOREIGN_TOOLS.fullmatch(name) or _mentions(hook, name):
            return
        native_names = _native_names()
        if name in native_names:
            if self._would_handle(hook, given, native_names[name]):
                yield f'Hooks get "{name}" under its name here. Write "{native_names[name]}".'
            return
        # A name that is like no known one may be another agent's or an MCP server's.
        closest = _closest(name, [*native_names, *self.known["tool"]], _NAME_CUTOFF)
        if closest:
            yield f'There is no tool "{name}". Did you mean {native_names.get(closest, closest)}?'

    def _would_handle(self, hook: Hook, given: DryRunInput, tool: str) -> bool:
        context = self.session.event_context(Event(given.name), given.input | {"toolName": tool})
        for handler in handlers_for(hook, context.event, given.subagent).handlers:
            if all(predicate.test(context) for predicate in handler.matches if predicate.by_name):
                return True
        return False

    def _argument_typos(self, hook: Hook, name: str, args: JsonObject) -> Iterator[str]:
        tool = self.tools.get(name)
        if tool is None:
            return
        parameters = tool.parameters.get("properties", {})
        left_out = [parameter for parameter in parameters if parameter not in args]
        required = [parameter for parameter in left_out if parameter in tool.parameters.get("required", ())]
        for key in args:
            if key in parameters or key in tool.argument_aliases:
                continue
            closest = _closest(key, required, _REQUIRED_ARGUMENT_CUTOFF) or _closest(
                key, left_out, _NAME_CUTOFF
            )
            if closest and not _mentions(hook, key):
                yield f'The tool {name} has no argument "{key}". Did you mean {closest}?'


def _native_names() -> dict[str, str]:
    """Map every other agent's name for one of our tools to ours."""
    names: dict[str, str] = {}
    for native_name, spec in TOOLS.items():
        for counterpart in spec.agents.values():
            names |= dict.fromkeys(counterpart.names, native_name)
    return names


def _closest(word: str, names: Collection[str], cutoff: float) -> str:
    spellings = {name.lower(): name for name in names}
    matches = get_close_matches(word.lower(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else ""


def _mentions(hook: Hook, name: str) -> bool:
    """A name that the hook's own config or code has as a string is meant, whoever offers it."""
    quoted = re.compile(rf"""["'|/]{re.escape(name)}["'|)]""")
    for path in (*hook.configs, *hook.scripts):
        if os.path.isfile(path) and quoted.search(decode(path.read_bytes())):
            return True
    return False
