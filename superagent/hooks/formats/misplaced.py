"""Finds hooks that are written where their format does not look, so that none is silently ignored."""

from collections.abc import Callable, Iterator
from typing import Any

from superagent.hooks.fields import NOTE_PREFIXES, Fields

PairTest = Callable[[str, Any], bool]  # Takes a key and its value.


def has_pair(key: object, value: Any, test: PairTest) -> bool:
    """Return whether this key and value pass the test, or a pair in the tables nested below them does."""
    if str(key).startswith(NOTE_PREFIXES):
        return False
    if test(str(key), value):
        return True
    if not isinstance(value, dict):
        return False
    return any(has_pair(inner_key, inner_value, test) for inner_key, inner_value in value.items())


def misplaced_keys(document: Fields, belongs_under_hooks: PairTest) -> Iterator[tuple[str, str]]:
    """Yield each top-level key that holds what belongs under `hooks`, with the problem to report."""
    for key, value in document.values.items():
        if str(key).lower() == "hooks" or not has_pair(key, value, belongs_under_hooks):
            continue
        if belongs_under_hooks(str(key), value):
            yield key, 'this belongs under "hooks". Indent it there.'
        else:
            yield key, 'hooks are read only from the top-level key "hooks". Rename it, or move them.'


def is_table_or_tables(value: Any) -> bool:
    """Return whether the value is a table, or a list with a table in it."""
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict)
