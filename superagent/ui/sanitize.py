"""Keeps text from models, tools and hooks from steering the terminal."""

import re
import unicodedata

from superagent.core.lazy_regex import lazy_regex

RESET = "\x1b[0m"

# No sequence reaches past its own line, so one that is never closed cannot swallow the rest.
_CONTROL = lazy_regex(
    r"""
    (?P<colour>\x1b\[[0-9;:]*m)
    # Any other control sequence, such as a cursor movement.
    | (?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?
    # A control string, such as a window title, up to its terminator.
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?
    # Any other escape sequence.
    | \x1b[ -/]*[0-~]?
    # A control character other than tab and line feed, or a lone surrogate.
    | [\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]
    """,
    re.VERBOSE,
)
_NOT_PLAIN_ASCII = lazy_regex(r"[^\n\t -~]")
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")


def strip_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def keep_colour(text: str) -> str:
    """Drop every control sequence but colour, and let no colour outlast the text."""
    kept = _CONTROL.sub(lambda match: match["colour"] or "", text)
    if "\x1b" in kept and not kept.endswith(RESET):
        return kept + RESET
    return kept


def reveal_controls(text: str) -> str:
    """Write invisible characters as escapes, so that nothing can hide in what the user is to approve."""
    return _NOT_PLAIN_ASCII.sub(_reveal, text)


def _reveal(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES:
        return character.encode("unicode_escape").decode()
    return character
