"""Hands a script's parameters on to its last command."""

import re

from superagent.core.lazy_regex import lazy_regex

_SINGLE_QUOTED = lazy_regex(r"'[^']*'")
_PARAMETER = lazy_regex(r"\$\{?[@*1-9]")
# No character inside one of these ends a command.
_OPAQUE = lazy_regex(
    r"""
      \\.
    | '[^']*'
    | "(?:[^"\\]|\\.)*"
    | \$\( [^()]* \)
    | \$\{ [^{}]* \}
    | [<>]&
    """,
    re.VERBOSE | re.DOTALL,
)
_FINAL_COMMENT = lazy_regex(r"(?<!\S)#[^\n]*\s*\Z")
_HERE_DOCUMENT = lazy_regex(r"(?<!<)<<(?!<)")
_ENDS_WITHOUT_PROGRAM = lazy_regex(
    r"""
    (?: ^ | [;&|\n({)] ) \s*+                  # A command begins, and to the end of the line there are only
    (?: \w+= \S*+ \s*+                         # assignments,
      | \d*[<>]+&? \s*+ \S*+ \s*+              # redirections
      | (?: done | fi | esac | exec | \} ) \s*+  # and these words.
    )*+ $
    """,
    re.VERBOSE,
)


def append_parameters(line: str) -> str:
    """Add "$@" to the line, unless it uses its parameters itself or does not end in a simple command."""
    if _PARAMETER.search(_SINGLE_QUOTED.sub("", line)):
        return line
    masked = _OPAQUE.sub(_mask, line)
    masked = _FINAL_COMMENT.sub("", masked).rstrip("; \t\n")
    if _ENDS_WITHOUT_PROGRAM.search(masked) or _HERE_DOCUMENT.search(masked):
        return line  # Words that were appended here would be run as a command, or break the line.
    return f'{line[: len(masked)]} "$@"'


def _mask(opaque: re.Match[str]) -> str:
    """Return text of the same length that has no separator in it."""
    if opaque[0] in (">&", "<&"):
        return ">x"
    return "x" * len(opaque[0])
