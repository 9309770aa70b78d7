"""Keeps text from models, tools and hooks from steering the terminal."""

import re
import unicodedata

RESET = "\x1b[0m"

# No sequence reaches past its own line, so one that is never closed cannot swallow the rest.
_CONTROL = re.compile(
    r"""(?P<colour>\x1b\[[0-9;:]*m)
    | (?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?
    | (?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?
    | \x1b[ -/]*[0-~]?
    | [\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]""",
    re.VERBOSE,
)
_NOT_PLAIN_ASCII = re.compile(r"[^\n\t -~]")
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")


def strip_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def keep_colour(text: str) -> str:
    """Drop every control sequence but colour, and let no colour outlast the text."""
    kept = _CONTROL.sub(lambda found: found["colour"] or "", text)
    return kept + RESET if "\x1b" in kept and not kept.endswith(RESET) else kept


def reveal_controls(text: str) -> str:
    """For what the user is asked to approve: nothing is dropped, and nothing can hide."""
    return _NOT_PLAIN_ASCII.sub(lambda found: _reveal(found[0]), text)


def _reveal(character: str) -> str:
    hidden = unicodedata.category(character) in _INVISIBLE_CATEGORIES
    return character.encode("unicode_escape").decode() if hidden else character
