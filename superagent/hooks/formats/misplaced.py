"""Finds hooks that stand where their format does not look, so that none vanishes in silence."""

from collections.abc import Callable, Iterator
from typing import Any

from superagent.hooks.fields import NOTE_PREFIXES, Fields

Test = Callable[[str, Any], bool]  # On a key and its value.


def holds(key: object, value: Any, test: Test) -> bool:
    """Whether this pair passes the test, or one in the tables below it."""
    if str(key).startswith(NOTE_PREFIXES):
        return False
    below = value.items() if isinstance(value, dict) else ()
    return test(str(key), value) or any(holds(*pair, test) for pair in below)


def outside_hooks(document: Fields, belongs_inside: Test) -> Iterator[tuple[str, str]]:
    """Each top-level key that holds what belongs under `hooks`, with the problem."""
    for key, value in document.values.items():
        if str(key).lower() != "hooks" and holds(key, value, belongs_inside):
            if belongs_inside(str(key), value):
                yield key, 'this belongs under "hooks". Indent it there.'
            else:
                yield key, 'hooks are read only from the top-level key "hooks". Rename it, or move them.'


def is_table_or_tables(value: Any) -> bool:
    return any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value]))
