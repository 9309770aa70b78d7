"""One line of `superagent doctor`'s report."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "problem"]  # A note is about something that nothing here needs.
    text: str
    fix: str = ""
