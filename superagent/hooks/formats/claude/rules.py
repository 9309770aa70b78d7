"""Claude Code's permission rules, as they stand in `permissions.deny` and in a handler's `if`."""

import re
from fnmatch import fnmatchcase

from superagent.core.errors import ConfigError
from superagent.core.text import strings_in
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import REWRITABLE
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.tool_names import CLAUDE_NAMES, claude_name, native_name
from superagent.hooks.formats.named_events import NamedEvent
from superagent.hooks.formats.validation import LOOSE_LIKENESS, nearest, skipping
from superagent.permissions.command_patterns import line_touches, matches
from superagent.permissions.path_patterns import path_touches
from superagent.permissions.rules import Rule, parse_rule

_PATH_KEYS = dict.fromkeys(("read_file", "file_write", "file_edit"), "file_path") | dict.fromkeys(
    ("glob", "grep", "list_files"), "path"
)

_TOOLS = (*CLAUDE_NAMES.values(), *CLAUDE_NAMES, "Task", "MultiEdit", "LSP")  # LSP is no slip for LS.
# As in `Bash(a), Read(b)`.
_SECOND_RULE = re.compile(r"\)(?:[\s|,]+|\s+or\s+)\w+\(")


def read_deny_rules(settings: Fields, *, strict: bool) -> tuple[Rule, ...]:
    permissions, rules = settings.child("permissions"), []
    for text in permissions.texts("deny"):
        with skipping(permissions, vital=strict):
            rules += _translate(text, permissions, "deny")
    return tuple(dict.fromkeys(rules))


def read_condition(entry: Fields, named: NamedEvent) -> tuple[Predicate, ...]:
    if not (text := entry.text("if", "")):
        return ()
    if named.event not in REWRITABLE:
        raise entry.error("if", f"a rule is about a tool call, so it never holds on {named.name}. Remove it.")
    rules = _translate(text, entry, "if")

    def test(it: EventContext) -> bool:
        return any(rule.tool in it.names and _touches(rule.pattern, it) for rule in rules)

    return (Predicate(f"if: {text}", test),)


def _translate(text: str, fields: Fields, key: str) -> list[Rule]:
    name, bracket, rest = text.strip().removesuffix("()").partition("(")
    if _SECOND_RULE.search(rest):
        fields.warn(key, f'"{text}" is read as one rule with one pattern. Give each rule its own entry.')
    if "*" not in name and name not in _TOOLS and (meant := nearest(name, _TOOLS, LOOSE_LIKENESS)):
        fields.warn(key, f'"{text}" names no built-in tool. Did you mean {claude_name(meant)}?')
    if "*" in name:
        tools = [ours for ours, theirs in CLAUDE_NAMES.items() if fnmatchcase(theirs, name)]
    else:
        # Claude Code has no MultiEdit any more, and a rule for it leaves Edit alone.
        tools = [name if name == "MultiEdit" else native_name(name)]
    pattern = "" if rest == "*)" else bracket + re.sub("^//", "/", rest)
    try:
        return [parse_rule(tool + pattern) for tool in tools]
    except ConfigError:
        problem = f'"{text}" is not a permission rule. Write it like Bash(git push *) or Read(./.env).'
        raise fields.error(key, problem) from None


def _touches(pattern: str, it: EventContext) -> bool:
    tool, args = it.names[0], it.fields["args"]
    if not pattern:
        return True
    if tool == "bash":
        return line_touches(pattern, args["command"]) or _may_hide_words(pattern, args["command"])
    if tool in _PATH_KEYS:
        return path_touches(pattern, args.get(_PATH_KEYS[tool]) or ".", it.project)
    return any(matches(pattern, text) for text in strings_in(args))


def _may_hide_words(pattern: str, line: str) -> bool:
    """A variable or a substitution could stand for the arguments that the pattern asks for."""
    asks_for_arguments = " " in pattern.removesuffix(":*").removesuffix(" *")
    return asks_for_arguments and bool(re.search(r"\$[\w({]|`", _without_literals(line)))


def _without_literals(line: str) -> str:
    return re.sub(r"""\\.|'[^']*'|("(?:\\.|[^"\\])*")""", lambda part: part[1] or "", line)
