"""Splits a line into words, where no shell will run it."""

import re
import unicodedata

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.parse import simple_commands

_WORD_PART = lazy_regex(
    r"""
      (?P<blanks> \s+ )
    | ' (?P<single> [^']* ) '
    | " (?P<double> (?:[^"\\]|\\.)* ) "
    | \\ (?P<escaped> [\s'"\\] )
    | (?P<text> [^\s'"\\]+ | . )  # The dot takes an unmatched quote, or any other backslash.
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_IN_DOUBLE_QUOTES = lazy_regex(r'\\(["\\])')
_APOSTROPHE = lazy_regex(r"(?<=[^\W_])'(?=[^\W_])")  # It has a letter or a digit on both sides.
_PLAIN_LINE = lazy_regex(
    r"""
    (?! \w+= )          # No leading assignment.
    (?: [\w@%+=:,./ -]  # Characters that mean nothing to a shell.
      | '[^']*'
      | "[^"$`\\]*"     # Double quotes with nothing to expand.
    )+
    """,
    re.VERBOSE,
)


def plain_words(line: str) -> list[str] | None:
    """Return the words of a line that has only words and quotes, or None if it needs a shell."""
    line = line.strip()
    if not _PLAIN_LINE.fullmatch(line):
        return None
    if "'" not in line and '"' not in line:
        return line.split()
    return simple_commands(line).commands[0].words


def split_words(line: str) -> list[str]:
    """Split text that a user typed. Quotes group words as in a shell, but operators are ordinary text.

    Nothing is expanded. A quote is an ordinary character if it is unmatched, or follows a letter or a digit
    in a word that is no option. A backslash escapes only a quote, a blank or a backslash.
    """
    words: list[list[str]] = []
    in_word = False
    position = 0
    while part := _WORD_PART.match(line, position):
        position = part.end()
        if part["blanks"]:
            in_word = False
            continue
        if not in_word:
            words.append([])
            in_word = True
        if _is_literal_quote(part, word_so_far=words[-1]):
            words[-1].append(part[0][0])
            position = part.start() + 1
        elif part["double"]:
            words[-1].append(_ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", part["double"]))
        else:
            words[-1].append(part["single"] or part["escaped"] or part["text"] or "")
    return ["".join(parts) for parts in words]


def _is_literal_quote(part: re.Match[str], word_so_far: list[str]) -> bool:
    """Tell whether this part only looks like quoted text."""
    if not word_so_far or part[0][0] not in "'\"":
        return False
    if word_so_far[0].startswith("-"):
        return _is_between_apostrophes(part)
    before = part.string[part.start() - 1]
    return unicodedata.category(before)[0] in "LMN"  # A letter, an accent on one, or a digit.


def _is_between_apostrophes(part: re.Match[str]) -> bool:
    """In "it's Bob's", the two apostrophes are not a pair of quotes."""
    if not part["single"] or " " not in part["single"]:
        return False
    opening = _APOSTROPHE.match(part.string, part.start())
    closing = _APOSTROPHE.match(part.string, part.end() - 1)
    return opening is not None and closing is not None
