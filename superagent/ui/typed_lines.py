"""Reads the keys that were typed during a turn as lines of text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from superagent.ui.key_codes import SHIFT_SPACE


class TypedLine(NamedTuple):
    text: str
    key_count: int
    is_entered: bool
    is_exact: bool  # False after a key, such as Tab or an arrow, whose effect only the prompt knows.


def typed_lines(presses: Sequence[KeyPress]) -> Iterator[TypedLine]:
    """Yield each line that Enter ended, and then the unfinished one."""
    text = ""
    start = 0
    is_exact = True
    after_escape = False
    for position, press in enumerate(presses):
        key = press.key
        if after_escape and key != Keys.Enter:
            is_exact = False
        if key == Keys.ControlJ or (key == Keys.Enter and after_escape):
            text += "\n"
        elif key == Keys.Enter and text.endswith("\\"):
            text = text[:-1] + "\n"
        elif key == Keys.Enter:
            yield TypedLine(text, position + 1 - start, is_entered=True, is_exact=is_exact)
            text = ""
            start = position + 1
            is_exact = True
        elif key == Keys.Backspace:
            is_exact = is_exact and not text.endswith("]")  # It may remove a whole placeholder.
            text = text[:-1]
        elif key == Keys.ControlU:
            text = text[: text.rfind("\n") + 1]
        elif key == Keys.ControlW:
            text = _without_last_word(text)
        elif key == SHIFT_SPACE:
            text += " "
        elif key == Keys.BracketedPaste or not isinstance(key, Keys):
            text += press.data
        elif key not in (Keys.Escape, Keys.Ignore):
            is_exact = False
        after_escape = key == Keys.Escape
    yield TypedLine(text, len(presses) - start, is_entered=False, is_exact=is_exact)


def _without_last_word(text: str) -> str:
    words = text.split()
    if not words:
        return ""
    return text.rstrip().removesuffix(words[-1])
