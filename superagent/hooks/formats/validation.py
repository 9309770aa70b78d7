"""What every format does with an entry that cannot be honoured."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from superagent.core.text import folded
from superagent.documents import DocumentError
from superagent.hooks.fields import MAX_WARNINGS, NOTE_PREFIXES, Fields

LOOSE_LIKENESS = 0.75  # One wrong letter in four.

_TYPO_LIKENESS = 0.85
# Options of other formats that ask for nothing while they are false.
_OFF_BY_DEFAULT = ("async", "asyncrewake", "continueonblock", "disabled", "once", "rewrites")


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
        asks_nothing = value is None or (value is False and folded(key) in _OFF_BY_DEFAULT)
        if not is_note and not asks_nothing:
            advice = typo_advice(str(key), known) or " Remove it, if the handler is right without it."
            raise entry.error(key, f"Superagent cannot honour this option.{advice}")
    entry.warn_of_unknown((*known, *map(str, others)))  # It respells `on_failure` as `onFailure`.


def asks_to_block(unread: object) -> bool:
    """Whether `onFailure` is `block` anywhere in a value that may have any shape."""
    return bool(re.search(r"'on[-_]?failure': 'block'", repr(unread), re.IGNORECASE))


def nearest(spelled: str, names: Collection[str], likeness: float = _TYPO_LIKENESS) -> str:
    """The name that this may be a slip for, if any. SubagentStart is none for SubagentStop."""
    from difflib import get_close_matches

    word, by_folded = folded(spelled)[:100], {folded(name): name for name in names}
    shuffled = [each for each in by_folded if sorted(each) == sorted(word)]
    found = get_close_matches(word, by_folded, n=1, cutoff=likeness) or shuffled
    return by_folded[found[0]] if found else ""


def typo_advice(spelled: str, names: Collection[str]) -> str:
    return f" Did you mean {name}?" if (name := nearest(spelled, names)) else ""


def blocks_on_failure(entry: Fields) -> bool:
    return entry.choice("onFailure", ("block", "continue", "warn")) == "block"
