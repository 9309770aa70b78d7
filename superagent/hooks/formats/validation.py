"""What every format does with an entry that cannot be honoured."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from superagent.core.text import folded
from superagent.documents import DocumentError
from superagent.hooks.fields import MAX_WARNINGS, NOTE_PREFIXES, Fields

LOOSE_SIMILARITY = 0.75  # One wrong letter in four.

_TYPO_SIMILARITY = 0.85
_MAX_COMPARED_CHARACTERS = 100
# Options of other formats that ask for nothing while they are false.
_OFF_BY_DEFAULT = ("async", "asyncrewake", "continueonblock", "disabled", "once", "rewrites")


@contextmanager
def skip_on_error(fields: Fields, *, required: bool) -> Iterator[None]:
    """Turn a DocumentError into a warning, unless the entry is required, as a gate that fails closed is."""
    try:
        yield
    except DocumentError as error:
        if required:
            raise
        if len(fields.warnings) < MAX_WARNINGS:
            fields.warnings.append(f"Skipped {error}")


def refuse_unknown(entry: Fields, known: Collection[str]) -> None:
    """Raise on an unknown option. It may narrow what a handler does, so that must not run without it."""
    folded_known = {folded(key) for key in known}
    harmless = []
    for key, value in entry.values.items():
        if folded(key) in folded_known:
            continue
        if not _is_harmless(key, value):
            advice = typo_advice(str(key), known) or " Remove it, if the handler is right without it."
            raise entry.error(key, f"Superagent cannot honour this option.{advice}")
        harmless.append(str(key))
    # Nothing is left to warn of, but this respells `on_failure` as `onFailure`.
    entry.warn_of_unknown((*known, *harmless))


def _is_harmless(key: object, value: object) -> bool:
    """Return whether an unknown option is a comment, or asks for nothing."""
    if str(key).startswith(NOTE_PREFIXES) or folded(key) in ("description", "comment"):
        return True
    return value is None or (value is False and folded(key) in _OFF_BY_DEFAULT)


def blocks_on_failure(entry: Fields) -> bool:
    """Return whether the entry's `onFailure` is `block`."""
    return entry.choice("onFailure", ("block", "continue", "warn")) == "block"


def asks_to_block(raw_value: object) -> bool:
    """Return whether `onFailure` is `block` anywhere in a value that may have any shape."""
    return bool(re.search(r"'on[-_]?failure': 'block'", repr(raw_value), re.IGNORECASE))


def nearest(spelling: str, names: Collection[str], similarity: float = _TYPO_SIMILARITY) -> str:
    """Return the name that this may be a typo of, or "". SubagentStart is not a typo of SubagentStop."""
    from difflib import get_close_matches

    word = folded(spelling)[:_MAX_COMPARED_CHARACTERS]
    by_folded = {folded(name): name for name in names}
    close = get_close_matches(word, by_folded, n=1, cutoff=similarity)
    if close:
        return by_folded[close[0]]
    # Two swapped letters cost a short name too much of its similarity.
    for candidate, name in by_folded.items():
        if sorted(candidate) == sorted(word):
            return name
    return ""


def typo_advice(spelling: str, names: Collection[str]) -> str:
    """Return a sentence that suggests the nearest name, with a space before it, or ""."""
    name = nearest(spelling, names)
    if not name:
        return ""
    return f" Did you mean {name}?"
