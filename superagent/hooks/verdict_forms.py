"""The forms in which hooks say no: ours, other agents', and those that only come close."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, as_text, one_line

REPLY_FORM = '{"decision": "deny", "reason": "…"}'
SPECIFIC = "hookSpecificOutput"

# Nothing can resume a deferred call here, so the user is asked.
_WORDS: dict[str, Literal["deny", "ask"]] = {"deny": "deny", "block": "deny", "ask": "ask", "defer": "ask"}
_WORD_KEYS = ("decision", "permissionDecision", "permission_decision", "permission", "behavior")
_DENY_IF_TRUE = ("block", "blocked", "deny", "denied", "cancel")
_DENY_IF_FALSE = ("continue", "allow", "allowed")
_REASON_KEYS = (
    "permissionDecisionReason",
    "reason",
    "stopReason",
    "agent_message",
    "agentMessage",
    "errorMessage",
    "user_message",
    "userMessage",
    "systemMessage",
    "message",
)
_REFUSING_WORDS = ("deny", "denied", "block", "blocked", "reject", "rejected")
_MAX_KEYS = 50

_QUOTE = r"""(?:\\{0,3}["'“”‘’])?"""
_IS = rf"{_QUOTE}\s{{0,9}}(?::|=>?)\s{{0,9}}:?{_QUOTE}"
_CUT_SHORT = r"""["'](?:[ ]?:[ ]?["']?(?:den?|d|bloc|blo?|b|as?)?)?\r?$"""
# A denial or a question in any notation, such as Python's, Ruby's or JSON that was cut short.
VERDICT_TEXT = lazy_regex(
    rf"(?:decision|permission|behavior){_IS}(?:deny|block|ask)\b"
    rf"|(?:block|deny|cancel){_IS}true\b"
    rf"|continue{_IS}false\b"
    rf"|decision{_CUT_SHORT}",
    re.IGNORECASE | re.MULTILINE,
)
_LONE_WORD = lazy_regex(
    r"^[ \t]*+(?:deny|denied|block|blocked)[ \t]*+(?::.*)?\r?$", re.IGNORECASE | re.MULTILINE
)


class Objection(NamedTuple):
    decision: Literal["deny", "ask"]
    reason: str


def objection_in(value: JsonObject, *, is_guard: bool = True) -> Objection | None:
    """Return the denial or question in an object of any agent's form.

    Only from a gate or a redactor does a flag count: `"continue": false` means the opposite on `stop`.
    """
    tables = _tables(value)
    decisions = set()
    for table in tables:
        for key in _WORD_KEYS:
            word = table.get(key)
            if isinstance(word, str) and word.strip().lower() in _WORDS:
                decisions.add(_WORDS[word.strip().lower()])
    if is_guard and _has_denying_flag(value):
        decisions.add("deny")
    if not decisions:
        return None
    if "deny" in decisions:
        return Objection("deny", _reason(tables))
    return Objection("ask", _reason(tables))


def _tables(value: JsonObject) -> list[JsonObject]:
    """Return the object, and the objects inside it where Claude Code puts a decision."""
    tables = [value]
    for key in (SPECIFIC, "decision"):
        inner = tables[-1].get(key)
        if isinstance(inner, dict):
            tables.append(inner)
    return tables


def _has_denying_flag(value: JsonObject) -> bool:
    if any(value.get(key) is True for key in _DENY_IF_TRUE):
        return True
    return any(value.get(key) is False for key in _DENY_IF_FALSE)


def _reason(tables: list[JsonObject]) -> str:
    for key in _REASON_KEYS:
        for table in tables:
            if table.get(key):
                return as_text(table[key])
    return ""


def misspelling_of(intended: str, keys: Collection[str]) -> str:
    """Return the key that looks like a typo of this one, or an empty string."""
    if not keys or intended in keys:
        return ""
    from difflib import SequenceMatcher

    for key in list(keys)[:_MAX_KEYS]:
        word = key[:40].strip().lower()
        if sorted(word) == sorted(intended) or SequenceMatcher(None, word, intended).ratio() >= 0.8:
            return key
    return ""


def near_verdicts(value: JsonObject) -> Iterator[str]:
    """Yield a warning for each part of an object that reads like a verdict, but is none."""
    scalars = [key for key, item in value.items() if not isinstance(item, list | dict | None)]
    typo = misspelling_of("decision", scalars)
    if typo:
        yield f'"{one_line(typo, 40)}" is no reply key, so it was ignored. Did you mean "decision"?'
    for key, item in value.items():
        says_no = isinstance(item, str) and item.lower() in _REFUSING_WORDS
        holds_no = isinstance(item, dict) and objection_in(item, is_guard=False) is not None
        if key != "decision" and (says_no or holds_no or (key == "ok" and item is False)):
            yield f'"{one_line(key, 40)}" is no reply key, so it was ignored. To deny, print {REPLY_FORM}.'


def near_verdict_in_text(text: str) -> str:
    """Return a warning if plain text reads like a verdict, or else an empty string."""
    match = VERDICT_TEXT.search(text) or _LONE_WORD.search(text)
    if not match:
        return ""
    return f'"{one_line(match[0], 40)}" is no reply, so it was ignored. To deny, print {REPLY_FORM}.'
