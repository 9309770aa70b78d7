"""Reads a manifest's `rules`, and the `rule` of a handler's `matches`."""

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.tool_table import TOOLS, native_tool_names
from superagent.hooks.definitions import Predicate
from superagent.hooks.fields import Fields
from superagent.hooks.rules.gate import DECISIONS, RuleEntry, RuleGate
from superagent.hooks.rules.matcher import RuleMatcher
from superagent.permissions.mistakes import rule_mistake
from superagent.permissions.rules import Rule, parse_rule

KEY = "rules"
EXAMPLE = '{"deny": "bash(npm *)", "reason": "Use pnpm."}'

_ENTRY_KEYS = (*DECISIONS, "reason")
_CLAUDE_TOOLS = {theirs.lower(): ours for theirs, ours in native_tool_names("claude").items()}


def read_pattern(text: str) -> Rule:
    """Read a permission rule. Raises ConfigError also for one that would not match what it seems to name."""
    rule = parse_rule(text)
    name = rule.tool.lower()
    if name not in TOOLS and name in _CLAUDE_TOOLS:
        ours = Rule(_CLAUDE_TOOLS[name], rule.pattern)
        raise ConfigError(f"{rule} has Claude Code's name for the tool. Write {ours}, which works there too.")
    mistake = rule_mistake(rule)
    if mistake:
        raise ConfigError(f"{rule} {mistake}")
    return rule


def read_rule_gate(manifest: Fields) -> RuleGate | None:
    """Return the gate for the manifest's rules, or None when it has none."""
    if not isinstance(manifest.values.get(KEY), list):
        manifest.warn(KEY, f"ignored, as it is not a list. Write it like [{EXAMPLE}].")
        return None
    for item in manifest.values[KEY]:
        if not isinstance(item, dict):
            raise manifest.error(KEY, f"each rule must be an object. Write it like {EXAMPLE}.")
    entries = [_read_entry(entry) for entry in manifest.entries(KEY)]
    if not entries:
        return None
    return RuleGate(entries)


def read_rule_predicate(matches: Fields, key: str) -> Predicate:
    """Read one pattern, or a list of which one must match."""
    texts = matches.texts(key)
    if not texts:
        raise matches.wrong(key, 'a permission rule, such as "bash(npm *)"')
    matcher = RuleMatcher(_read_pattern_at(matches, key, text) for text in texts)
    label = f"{key}: {', '.join(texts)}"
    return Predicate(label, lambda context: bool(matcher.touching(context)), rules=matcher.rules)


def _read_entry(entry: Fields) -> RuleEntry:
    for key in entry.unknown_keys(_ENTRY_KEYS):
        advice = did_you_mean(key, _ENTRY_KEYS) or f" Write the rule like {EXAMPLE}."
        raise entry.error(key, f"unknown key.{advice}")
    decisions = [decision for decision in DECISIONS if decision in entry]
    if len(decisions) != 1:
        raise entry.error("", f'a rule has one of "deny", "ask" and "allow". Write it like {EXAMPLE}.')
    [decision] = decisions
    if not isinstance(entry.values[decision], str):
        raise entry.wrong(decision, 'one permission rule, such as "bash(npm *)"')
    rule = _read_pattern_at(entry, decision, entry.values[decision])
    return RuleEntry(decision, rule, entry.text("reason", "").strip())


def _read_pattern_at(fields: Fields, key: str, text: str) -> Rule:
    try:
        return read_pattern(text)
    except ConfigError as error:
        raise fields.error(key, str(error)) from None
