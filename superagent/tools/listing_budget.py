"""Lists skills or sub-agents for the model within a budget, and searches those that do not fit."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from superagent.core.text import one_line

MAX_LISTING_CHARACTERS = 16_000
SHORT_DESCRIPTION = 160
MAX_MATCHES = 15


class Described(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...


class Listing(NamedTuple):
    text: str
    left_out: int = 0


def list_within_budget(items: Sequence[Described]) -> Listing:
    """If all do not fit, shorten the descriptions. If they still do not, list the first ones."""
    whole = "\n".join(_line(item) for item in items)
    if len(whole) <= MAX_LISTING_CHARACTERS:
        return Listing(whole)
    lines = []
    room = MAX_LISTING_CHARACTERS
    for item in items:
        line = f"- {item.name}: {one_line(item.description, SHORT_DESCRIPTION)}"
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    return Listing("\n".join(lines), left_out=len(items) - len(lines))


def search(items: Sequence[Described], query: str) -> str:
    """List the best matches. A word counts for more in a name than in a description."""
    words = set(re.findall(r"\w+", query.casefold()))

    def score(item: Described) -> int:
        name = item.name.casefold()
        description = item.description.casefold()
        return sum(3 * (word in name) + (word in description) for word in words)

    matches = sorted(filter(score, items), key=score, reverse=True)
    if not matches:
        return "Nothing matches. Try other words."
    return "\n".join(_line(item) for item in matches[:MAX_MATCHES])


def _line(item: Described) -> str:
    return f"- {item.name}: {item.description}"
