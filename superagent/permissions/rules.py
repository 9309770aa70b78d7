"""Rules such as `bash(git *)` and `file_edit(src/**)`, and the calls that they apply to."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Protocol

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import Project
from superagent.core.text import JsonObject, one_line, strings_in
from superagent.core.tool import Access
from superagent.core.tool_table import MCP_PREFIX, TOOLS
from superagent.permissions.command_patterns import BLANKS, line_touches, matches
from superagent.permissions.path_patterns import path_touches

_EDIT_TOOLS = {name for name, spec in TOOLS.items() if spec.access is Access.EDIT}
_RULE = lazy_regex(r"(?P<tool>mcp__[\w.:*-]+|[\w.:-]+)\s*(?:\((?P<pattern>.*)\))?", re.DOTALL)


class RuleTool(Protocol):
    """What a rule needs to know of a tool."""

    @property
    def name(self) -> str: ...

    @property
    def aliases(self) -> tuple[str, ...]: ...

    @property
    def path_argument(self) -> str: ...

    @property
    def shell_argument(self) -> str: ...


@frozen
class Rule:
    tool: str
    pattern: str = ""  # Empty in a bare rule, which applies to every call.

    def __str__(self) -> str:
        if self.pattern:
            return f"{self.tool}({self.pattern})"
        return self.tool

    def names(self, tool: RuleTool) -> bool:
        """Return whether the rule is about this tool, by its name or an alias, in any case."""
        name = self.tool.lower()
        # Either edit tool can do the other's work, so a path pattern applies to both.
        if self.pattern and name in _EDIT_TOOLS and tool.name in _EDIT_TOOLS:
            return True
        own_names = [each.lower() for each in (tool.name, *tool.aliases)]
        if name.startswith(MCP_PREFIX):
            return any(names_mcp_tool(name, own) for own in own_names)
        return name in own_names

    def touches(self, tool: RuleTool, args: JsonObject, project: Project) -> bool:
        """Return whether any part of the call matches. This is the test for deny rules and conditions."""
        return self.names(tool) and self.pattern_touches(tool, args, project)

    def pattern_touches(self, tool: RuleTool, args: JsonObject, project: Project) -> bool:
        """Do as `touches`, for a tool that the rule is known to name."""
        if not self.pattern:
            return True
        if tool.shell_argument:
            return line_touches(self.pattern, shell_line(tool, args))
        if tool.path_argument:
            return path_touches(self.pattern, named_path(tool, args), project)
        return any(matches(self.pattern, text) for text in strings_in(args))


def names_mcp_tool(written: str, name: str) -> bool:
    """`mcp__github` stands for all of a server's tools, and `*` for any part of a name."""
    return fnmatchcase(name, written) or name.startswith(f"{written}__")


def parse_rule(text: str) -> Rule:
    """Read `tool` or `tool(pattern)`. Raises ConfigError."""
    match = _RULE.fullmatch(text.strip())
    if match is None:
        raise _not_a_rule(text)
    if match["pattern"] is None:
        return Rule(match["tool"])
    pattern = match["pattern"].strip(BLANKS)
    if not pattern or "\0" in pattern:
        raise _not_a_rule(text)
    return Rule(match["tool"], pattern)


def _not_a_rule(text: str) -> ConfigError:
    return ConfigError(
        f"{one_line(text)!r} is not a permission rule. "
        "Write one tool's name, alone or with a pattern: bash, bash(git *) or file_edit(src/**)."
    )


def shell_line(tool: RuleTool, args: JsonObject) -> str:
    """Return the line that a call of a shell tool would run."""
    return str(args.get(tool.shell_argument, ""))


def all_strings_match(args: JsonObject, patterns: Sequence[str]) -> bool:
    """Return whether there are strings, and each matches a pattern. This is the test for allow rules."""
    texts = strings_in(args)
    if not texts:
        return False
    return all(_matches_any(patterns, text) for text in texts)


def _matches_any(patterns: Sequence[str], text: str) -> bool:
    return any(matches(pattern, text) for pattern in patterns)


def named_path(tool: RuleTool, args: JsonObject) -> str:
    """Return the path that a call works on. One that names no path works on the whole project."""
    path = str(args.get(tool.path_argument) or ".")
    return path.replace("\0", "\ufffd")  # The functions of `os` refuse a path with NUL in it.
