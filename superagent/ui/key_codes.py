"""Teaches prompt_toolkit the codes that newer terminals send for keys such as Shift+Enter.

It would type an unknown code into the prompt as text.
"""

from string import ascii_lowercase

from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.keys import Keys

# The terminal sends 1 plus a bit for each modifier.
_PLAIN = 1
_SHIFT = 2
_CTRL = 5
_MODIFIERS = range(2, 9)
_TAB = 9
_ENTER = 13
_ESCAPE = 27
_SPACE = 32
_BACKSPACE = 127

SHIFT_SPACE = Keys.ControlAt  # A code can only stand for a named key, and Ctrl+Space has this one already.


def learn_key_codes() -> None:
    for modifier in _MODIFIERS:
        _add(_ENTER, modifier, Keys.ControlJ)
        _add(_BACKSPACE, modifier, Keys.Backspace)
        _add(_SPACE, modifier, SHIFT_SPACE)
        _add(_ESCAPE, modifier, Keys.Escape)
        _add(_TAB, modifier, Keys.Ignore)
    _add(_TAB, _SHIFT, Keys.BackTab)
    for code, key in ((_TAB, Keys.Tab), (_ENTER, Keys.Enter), (_ESCAPE, Keys.Escape)):
        _add(code, _PLAIN, key)
        ANSI_SEQUENCES[f"\x1b[{code}u"] = key
    for letter in ascii_lowercase:
        _add(ord(letter), _CTRL, Keys(f"c-{letter}"))
    # Another program may have left focus reports switched on.
    ANSI_SEQUENCES["\x1b[I"] = Keys.Ignore
    ANSI_SEQUENCES["\x1b[O"] = Keys.Ignore


def _add(code: int, modifier: int, key: Keys) -> None:
    ANSI_SEQUENCES[f"\x1b[{code};{modifier}u"] = key  # The form of kitty, iTerm2 and VS Code.
    ANSI_SEQUENCES[f"\x1b[27;{modifier};{code}~"] = key  # The form of xterm and tmux.
