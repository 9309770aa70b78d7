"""Finds a key in a reply that is misspelt, or at the wrong level, and so would do nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from superagent.core.text import JsonObject, one_line
from superagent.hooks.formats.validation import nearest
from superagent.hooks.verdict_forms import SPECIFIC

TEXT_KEYS = ("systemMessage", "additionalContext")  # No verdict is lost with these.

_OUTER_KEYS = ("decision", "continue", SPECIFIC, "systemMessage")
_INNER_KEYS = ("permissionDecision", "updatedInput", "updatedToolOutput", "additionalContext")
_OTHER_KEYS = ("hookEventName", "permissionDecisionReason", "updatedMCPToolOutput", "reason", "stopReason")
_MAX_KEYS = 50


class StrayKey(NamedTuple):
    intended: str  # The key that the hook's author meant.
    problem: str


def stray_keys(output: JsonObject, specific: JsonObject) -> Iterator[StrayKey]:
    """Yield the stray keys at both levels. A copy for another agent, beside the right key, is not one."""
    for key in (*_unknown_keys(output, _OUTER_KEYS), *_unknown_keys(specific, _INNER_KEYS)):
        intended = nearest(key, (*_OUTER_KEYS, *_INNER_KEYS, *_OTHER_KEYS))
        if intended in _OUTER_KEYS and intended not in output:
            place = "at the top level"
        elif intended in _INNER_KEYS and intended not in specific:
            place = f'inside "{SPECIFIC}"'
        else:
            continue
        yield StrayKey(intended, f'"{one_line(key, 40)}" does nothing there. Write "{intended}" {place}')


def _unknown_keys(table: JsonObject, known: tuple[str, ...]) -> list[str]:
    keys = []
    for key, value in table.items():
        if key not in known and key not in _OTHER_KEYS and not isinstance(value, list | None):
            keys.append(key)
    return keys[:_MAX_KEYS]
