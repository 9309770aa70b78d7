"""Finds a key in a reply that is misspelt, or stands at the wrong level, and so would do nothing."""

from collections.abc import Iterator

from superagent.core.text import JsonObject, one_line
from superagent.hooks.formats.validation import nearest

SPECIFIC = "hookSpecificOutput"
TEXT_KEYS = ("systemMessage", "additionalContext")  # No verdict is lost with these.

_OUTER = ("decision", "continue", SPECIFIC, "systemMessage")
_INNER = ("permissionDecision", "updatedInput", "updatedToolOutput", "additionalContext")
_OTHERS = ("hookEventName", "permissionDecisionReason", "updatedMCPToolOutput", "reason", "stopReason")
_MAX_KEYS = 50


def stray_keys(said: JsonObject, specific: JsonObject) -> Iterator[tuple[str, str]]:
    """The key that was meant, and the problem. A copy for another agent, beside the right key, is none."""
    for table, own in ((said, _OUTER), (specific, _INNER)):
        strangers = [
            key for key in table if key not in (*own, *_OTHERS) and not isinstance(table[key], list | None)
        ]
        for key in strangers[:_MAX_KEYS]:
            meant = nearest(key, (*_OUTER, *_INNER, *_OTHERS))
            if meant in _OUTER and meant not in said:
                yield meant, f'"{one_line(key, 40)}" does nothing there. Write "{meant}" at the top level'
            elif meant in _INNER and meant not in specific:
                yield meant, f'"{one_line(key, 40)}" does nothing there. Write "{meant}" inside "{SPECIFIC}"'
