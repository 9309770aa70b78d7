"""Claude Code's permission rules, as they appear in `permissions.deny` and in a handler's `if`."""

import re
from fnmatch import fnmatchcase

from superagent.core.errors import ConfigError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import strings_in
from superagent.core.tool_table import MCP_PREFIX, TOOLS
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import TOOL_EVENTS
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.tool_names import (
    CLAUDE_NAMES,
    NATIVE_NAMES,
    REMOVED_NAMES,
    claude_name,
    native_name,
)
from superagent.hooks.formats.named_events import NamedEvent
from superagent.hooks.formats.validation import LOOSE_SIMILARITY, nearest, skip_on_error
from superagent.permissions.command_patterns import line_touches, matches
from superagent.permissions.mistakes import rule_mistake
from superagent.permissions.path_patterns import path_touches
from superagent.permissions.rules import Rule, names_mcp_tool, parse_rule

# LSP is a tool of Claude Code's, and not a typo of LS.
_KNOWN_TOOLS = (*NATIVE_NAMES, *CLAUDE_NAMES, "LSP")
# As in `Bash(a), Read(b)` or `Bash(a) or Read(b)`.
_SECOND_RULE = lazy_regex(r"\)(?:[\s|,]+|\s+or\s+)\w+\(")
# `$name`, `${…}`, `$(…)` or a backtick.
_EXPANSION = lazy_regex(r"\$[\w({]|`")
_QUOTED = lazy_regex(
    r"""
    \\.                                     # An escaped character.
    | '[^']*'                               # Single quotes, in which nothing expands.
    | (?P<double_quoted>"(?:\\.|[^"\\])*")  # Double quotes, in which a single quote is only text.
    """,
    re.VERBOSE,
)


def read_deny_rules(settings: Fields, *, strict: bool) -> tuple[Rule, ...]:
    """Return our rules for the settings' `permissions.deny`."""
    permissions = settings.child("permissions")
    rules = []
    for text in permissions.texts("deny"):
        with skip_on_error(permissions, required=strict):
            translated = _translate(text, permissions, "deny")
            rules += translated
            if translated and not _SECOND_RULE.search(text):
                as_written = Rule(text.partition("(")[0].strip(), translated[0].pattern)
                mistake = rule_mistake(translated[0], shown_as=as_written.tool)
                if mistake:
                    permissions.warn("deny", f"{as_written} {mistake}")
    return tuple(dict.fromkeys(rules))


def read_condition(entry: Fields, named: NamedEvent) -> tuple[Predicate, ...]:
    """Return the predicate for a handler's `if`, when it has one."""
    text = entry.text("if", "")
    if not text:
        return ()
    if named.event not in TOOL_EVENTS:
        raise entry.error("if", f"a rule is about a tool call, so it never holds on {named.name}. Remove it.")
    rules = _translate(text, entry, "if")

    def test(context: EventContext) -> bool:
        return any(_is_about(rule, context) and _touches(rule.pattern, context) for rule in rules)

    return (Predicate(f"if: {text}", test),)


def _is_about(rule: Rule, context: EventContext) -> bool:
    if rule.tool.startswith(MCP_PREFIX):
        return any(names_mcp_tool(rule.tool, name) for name in context.names)
    return rule.tool in context.names


def _translate(text: str, fields: Fields, key: str) -> list[Rule]:
    """Return one of our rules for each tool that Claude Code's rule names."""
    name, bracket, rest = text.strip().removesuffix("()").partition("(")
    if _SECOND_RULE.search(rest):
        fields.warn(key, f'"{text}" is read as one rule with one pattern. Give each rule its own entry.')
    if "*" not in name and name not in _KNOWN_TOOLS:
        intended = nearest(name, _KNOWN_TOOLS, LOOSE_SIMILARITY)
        if intended:
            fields.warn(key, f'"{text}" names no built-in tool. Did you mean {claude_name(intended)}?')

    if rest == "*)":
        pattern = ""
    elif rest.startswith("//"):  # Claude Code's way to write an absolute path.
        pattern = bracket + rest.removeprefix("/")
    else:
        pattern = bracket + rest
    try:
        return [parse_rule(tool + pattern) for tool in _native_tools(name)]
    except ConfigError:
        problem = f'"{text}" is not a permission rule. Write it like Bash(git push *) or Read(./.env).'
        raise fields.error(key, problem) from None


def _native_tools(name: str) -> list[str]:
    if "*" in name and not name.startswith(MCP_PREFIX):
        return [ours for ours, theirs in CLAUDE_NAMES.items() if fnmatchcase(theirs, name)]
    if name in REMOVED_NAMES:
        return [name]
    return [native_name(name)]


def _touches(pattern: str, context: EventContext) -> bool:
    """Return whether any part of the tool call may match the pattern."""
    if not pattern:
        return True
    spec = TOOLS.get(context.names[0])
    args = context.fields["args"]
    if spec and spec.shell_argument:
        line = args[spec.shell_argument]
        return line_touches(pattern, line) or _may_hide_words(pattern, line)
    if spec and spec.path_argument:
        return path_touches(pattern, args.get(spec.path_argument) or ".", context.project)
    return any(matches(pattern, text) for text in strings_in(args))


def _may_hide_words(pattern: str, line: str) -> bool:
    """Return whether a variable or a substitution could stand for the arguments that the pattern asks for."""
    asks_for_arguments = " " in pattern.removesuffix(":*").removesuffix(" *")
    if not asks_for_arguments:
        return False
    expandable_text = _QUOTED.sub(r"\g<double_quoted>", line)
    return bool(_EXPANSION.search(expandable_text))
