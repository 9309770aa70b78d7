"""Rules such as `bash(git *)` and `file_edit(src/**)`, and which calls they speak of."""

import re
from dataclasses import dataclass

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import JsonObject, one_line, strings_in
from superagent.core.tool import Tool
from superagent.permissions.command_patterns import BLANKS, line_touches, matches
from superagent.permissions.path_patterns import path_touches

_EDIT_TOOLS = ("file_edit", "file_write")
_RULE = re.compile(r"([\w.:-]+)\s*(?:\((.*)\))?", re.DOTALL)


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str = ""  # Empty in a bare rule, which speaks of every call.

    def __str__(self) -> str:
        return f"{self.tool}({self.pattern})" if self.pattern else self.tool

    def names(self, tool: Tool) -> bool:
        name = self.tool.lower()
        # Either edit tool can do the other's work, so a path pattern speaks of both.
        if self.pattern and name in _EDIT_TOOLS and tool.name in _EDIT_TOOLS:
            return True
        return name == tool.name.lower() or any(name == alias.lower() for alias in tool.aliases)

    def touches(self, tool: Tool, args: JsonObject, project: Project) -> bool:
        """Whether any part of the call matches. This is the test for deny rules and conditions."""
        if not self.names(tool):
            return False
        if not self.pattern:
            return True
        if tool.shell_argument:
            return line_touches(self.pattern, shell_line(tool, args))
        if tool.path_argument:
            return path_touches(self.pattern, named_path(tool, args), project)
        return any(matches(self.pattern, text) for text in strings_in(args))


def parse_rule(text: str) -> Rule:
    parts = _RULE.fullmatch(text.strip())
    pattern = (parts[2] or "").strip(BLANKS) if parts else ""
    if not parts or (parts[2] is not None and not pattern) or "\0" in pattern:
        raise ConfigError(
            f"{one_line(text)!r} is not a permission rule. "
            "Write one tool's name, alone or with a pattern: bash, bash(git *) or file_edit(src/**)."
        )
    return Rule(parts[1], pattern)


def shell_line(tool: Tool, args: JsonObject) -> str:
    return str(args.get(tool.shell_argument, ""))


def named_path(tool: Tool, args: JsonObject) -> str:
    """A call that names no path works on the whole project."""
    return str(args.get(tool.path_argument) or ".").replace("\0", "\ufffd")
