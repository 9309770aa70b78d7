"""What every format does with an entry that cannot be honoured."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from superagent.documents import DocumentError
from superagent.errors import did_you_mean
from superagent.hooks.fields import MAX_WARNINGS, Fields
from superagent.text import folded

NOTE_PREFIXES = ("$", "_", "//", "x-")

_TYPO_LIKENESS = 0.85


@contextmanager
def skipping(fields: Fields, *, vital: bool) -> Iterator[None]:
    """What cannot be honoured is left out with a warning, unless it is a gate that fails closed."""
    try:
        yield
    except DocumentError as error:
        if vital:
            raise
        if len(fields.warnings) < MAX_WARNINGS:
            fields.warnings.append(f"Skipped {error}")


def refuse_unknown(entry: Fields, known: Collection[str]) -> None:
    """An unknown option may narrow what a handler does, so the handler must not run without it."""
    others = {key: value for key, value in entry.values.items() if folded(key) not in map(folded, known)}
    for key, value in others.items():
        is_note = str(key).startswith(NOTE_PREFIXES) or folded(key) in ("description", "comment")
        if not is_note and value not in (None, False):
            advice = typo_advice(str(key), known) or " Remove it, if the handler is right without it."
            raise entry.error(key, f"Superagent cannot honour this option.{advice}")
    entry.warn_of_unknown((*known, *map(str, others)))  # It respells `on_failure` as `onFailure`.


def asks_to_block(unread: object) -> bool:
    """Whether `onFailure` is `block` anywhere in a value that may have any shape."""
    return bool(re.search(r"'on[-_]?failure': 'block'", repr(unread), re.IGNORECASE))


def is_near(spelled: str, names: Collection[str]) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches(folded(spelled)[:100], map(folded, names), cutoff=_TYPO_LIKENESS))


def typo_advice(spelled: str, names: Collection[str]) -> str:
    """SubagentStart is no slip for SubagentStop, nor asyncRewake for async."""
    return did_you_mean(spelled, names) if is_near(spelled, names) else ""
