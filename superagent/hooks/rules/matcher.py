"""Matches permission rules against the tool call of an event."""

from collections.abc import Iterable
from typing import NamedTuple

from superagent.core.project import Project
from superagent.core.text import JsonObject, strings_in
from superagent.core.tool_table import TOOLS
from superagent.hooks.events import EventContext
from superagent.permissions.command_patterns import matches, missing_patterns
from superagent.permissions.path_patterns import PathShortlist, path_covered
from superagent.permissions.rules import Rule, all_strings_match, named_path, shell_line


class CalledTool(NamedTuple):
    """The tool of an event. Another agent's tool has no `Tool` record."""

    name: str
    aliases: tuple[str, ...]
    path_argument: str = ""
    shell_argument: str = ""


class RuleMatcher:
    """Holds some rules, and remembers which of them are about each tool."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(dict.fromkeys(rules))
        self._by_tool: dict[tuple[str, ...], _ToolRules] = {}

    def touching(self, context: EventContext) -> list[Rule]:
        """Return the rules that match any part of the call."""
        return self._for_tool(context).touching(context.fields["args"])

    def covering(self, context: EventContext) -> list[Rule]:
        """Return the rules that allow the call, which is none unless together they match all of it."""
        return self._for_tool(context).covering(context.fields["args"])

    def _for_tool(self, context: EventContext) -> "_ToolRules":
        if context.names not in self._by_tool:
            tool = _called_tool(context.names)
            rules = [rule for rule in self.rules if rule.names(tool)]
            self._by_tool[context.names] = _ToolRules(tool, rules, context.project)
        return self._by_tool[context.names]


def _called_tool(names: tuple[str, ...]) -> CalledTool:
    name = names[0]
    spec = TOOLS.get(name)
    if spec is None:
        return CalledTool(name, names[1:])
    return CalledTool(name, names[1:], spec.path_argument, spec.shell_argument)


class _ToolRules:
    """The rules that are about one tool."""

    def __init__(self, tool: CalledTool, rules: list[Rule], project: Project) -> None:
        self._tool = tool
        self._rules = rules
        self._project = project
        self._shortlist = None
        if tool.path_argument and rules:
            self._shortlist = PathShortlist((rule.pattern for rule in rules), project)

    def touching(self, args: JsonObject) -> list[Rule]:
        rules = self._candidates(args)
        if not rules:
            return []
        if self._tool.shell_argument or self._tool.path_argument:
            return [rule for rule in rules if rule.pattern_touches(self._tool, args, self._project)]
        texts = list(strings_in(args))
        return [rule for rule in rules if _matches_any_text(rule, texts)]

    def covering(self, args: JsonObject) -> list[Rule]:
        rules = self._candidates(args)
        if not rules:
            return []
        bare = [rule for rule in rules if not rule.pattern]
        if bare:
            return bare
        if self._tool.path_argument:
            path = self._project.resolve(named_path(self._tool, args))
            return [rule for rule in rules if path_covered(rule.pattern, path, self._project)]

        touching = self.touching(args)
        if not touching:
            return []
        patterns = [rule.pattern for rule in touching]
        if self._tool.shell_argument:
            is_covered = not missing_patterns(patterns, shell_line(self._tool, args))
        else:
            is_covered = all_strings_match(args, patterns)
        if is_covered:
            return touching
        return []

    def _candidates(self, args: JsonObject) -> list[Rule]:
        if self._shortlist is None:
            return self._rules
        patterns = self._shortlist.candidates(named_path(self._tool, args))
        return [rule for rule in self._rules if rule.pattern in patterns]


def _matches_any_text(rule: Rule, texts: list[str]) -> bool:
    if not rule.pattern:
        return True
    return any(matches(rule.pattern, text) for text in texts)
