"""Finds rules that are accepted but do not do what their author meant, and says how to fix them."""

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import folded
from superagent.core.tool_table import TOOLS
from superagent.permissions.rules import Rule
from superagent.settings import SECTION, Settings

_QUOTED = lazy_regex(r"""["'`“‘](?P<inside>[^"'`“”‘’]+)["'`”’](?P<wildcard>:?\*| \*)?""")
_QUOTED_ONCE = lazy_regex(r""""(?P<double>[^"]+)"|'(?P<single>[^']+)'""")
_NAMED_ARGUMENT = lazy_regex(r"(?:command|cmd|path|file_path)\s*[:=]\s*(?P<value>[^*\s].*)")
_SECOND_RULE = lazy_regex(r"\)(?:[\s|,;]+|\s+or\s+)\w+\(")
_SECOND_PATTERN = lazy_regex(r"\*(?:,\s+\S|\|\w+ \*)")
_REGEX = lazy_regex(r"\A\^|\\s[+*]|\A\w+ ?\.[*+]\Z|\A\(\w+\|")
_BRACES = lazy_regex(r"\{[^{}]*,[^{}]*\}")
_HOME_VARIABLE = lazy_regex(r"\$(?:HOME|\{HOME\})(?=/)")
_BACKSLASH_SEPARATOR = lazy_regex(r"(?<=\w)\\(?=\w|\*\*)")


def rule_mistake(rule: Rule, *, shown_as: str = "") -> str:
    """Return why the rule will not match what it seems to name, with the fix, or "" if it will.

    `shown_as` is the tool's name in the file that holds the rule, where that is another agent's.
    """
    spec = TOOLS.get(rule.tool.lower())
    pattern = rule.pattern
    rule = Rule(shown_as or rule.tool, pattern)
    if _SECOND_RULE.search(pattern):
        return "is read as one rule with one pattern. Give each rule its own entry."
    named = _NAMED_ARGUMENT.fullmatch(pattern)
    if named:
        fixed = _without_quotes(named["value"])
        return f"takes the argument's name as text to match. Write {Rule(rule.tool, fixed)}."
    unquoted = _without_quotes(pattern)
    if unquoted != pattern:
        return f"takes its quotes as text to match. Write {Rule(rule.tool, unquoted)}."

    if spec and spec.path_argument:
        return _path_mistake(rule)
    if _SECOND_PATTERN.search(pattern):
        return "is read as one pattern. Give each pattern a rule of its own."
    if _REGEX.search(pattern):
        return f"is not read as a regular expression. Use * for any text, as in {rule.tool}(rm *)."
    return ""


def _without_quotes(pattern: str) -> str:
    quoted = _QUOTED_ONCE.fullmatch(pattern)
    if quoted:
        return quoted["double"] or quoted["single"]
    quoted = _QUOTED.fullmatch(pattern)
    # `"./my tool" *` is how a command with a blank in its name is typed.
    if quoted and not (quoted["wildcard"] and "/" in quoted["inside"]):
        return quoted["inside"] + (quoted["wildcard"] or "")
    return pattern


def _path_mistake(rule: Rule) -> str:
    pattern = rule.pattern
    if _BRACES.search(pattern) or ", " in pattern or "|" in pattern:
        return "is read as one path. Give each path a rule of its own."
    if _HOME_VARIABLE.match(pattern):
        return f"expands no variable. Write {Rule(rule.tool, _HOME_VARIABLE.sub('~', pattern))}."
    if pattern.startswith("^") or pattern.endswith("$"):
        return f"is not read as a regular expression. Write it as in .gitignore: {rule.tool}(**/*.pem)."
    if _BACKSLASH_SEPARATOR.search(pattern):
        fixed = _BACKSLASH_SEPARATOR.sub("/", pattern)
        return f"takes a backslash as an escape. Write {Rule(rule.tool, fixed)}."
    return ""


def misplaced_rules(settings: Settings) -> list[str]:
    """Return a warning for each list of rules at the top of the settings file, where none is read."""
    warnings = []
    for key, value in settings.read().items():
        name = folded(key)
        if not value or name not in ("allow", "deny", "permissions"):
            continue
        kind = "deny" if name == "permissions" else name
        warnings.append(
            f'{settings.path}: "{key}" at the top of the file is ignored. '
            f'Move its rules under "{SECTION}": {{"{SECTION}": {{"{kind}": [...]}}}}'
        )
    return warnings
