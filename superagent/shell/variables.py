"""Expands `$NAME`, `${NAME}` and `${NAME:-fallback}` without a shell."""

import re
from collections.abc import Callable, Mapping

from superagent.core.lazy_regex import lazy_regex

_BRACED = r"""
    \$\{ (?P<braced> \w+ )
    (?: (?P<operator> :?- )
        (?P<fallback> (?: [^{}] | \{ (?: [^{}] | \{[^{}]*\} )* \} )* )  # With two levels of braces at most.
    )?
    \}
"""
BRACED_REFERENCE = lazy_regex(_BRACED, re.VERBOSE)
_REFERENCE = lazy_regex(rf"{_BRACED} | \$(?P<bare>\w+)", re.VERBOSE)
_VARIABLE = r"\$(?:\{[A-Za-z_]\w*\}|[A-Za-z_]\w*+)"
# All that `expand_words` accepts. Any other syntax is left to a real shell.
_SIMPLE_PART = lazy_regex(
    rf"""
      (?P<blanks> \ + )
    | (?P<home> (?<!\S) ~ (?=/) )
    | (?P<unquoted> {_VARIABLE} )
    | (?P<text> [\w@%+=:,./-]+ )
    | ' (?P<single> [^']* ) '
    | " (?P<double> (?:[^"$`\\]|{_VARIABLE})*+ ) "
    """,
    re.VERBOSE | re.ASCII,
)
_ONE_FIELD = lazy_regex(r"[^\s*?\[\\(]+")  # Outside quotes, any other value is split, matched or dropped.
# A shell gives these values of its own, whatever it inherits.
_SET_BY_SHELLS = lazy_regex(
    r"_|BASH\w*|EPOCH\w+|E?UID|IFS|LINENO|OLDPWD|OPT\w+|PPID|PS\d|S?RANDOM|SECONDS|SHELLOPTS|SHLVL"
)


def variable_names(text: str, references: re.Pattern[str] = _REFERENCE) -> list[str]:
    """Return the names of the variables that the text refers to, also in fallbacks."""
    names = []
    for reference in references.finditer(text):
        names.append(reference["braced"] or reference["bare"])
        names += variable_names(reference["fallback"] or "", references)
    return names


def replace_variables(
    text: str, value_of: Callable[[str], str | None], references: re.Pattern[str] = _REFERENCE
) -> str:
    """Replace each reference to a variable with `value_of(name)`, which is None for one that is not set."""

    def expand(reference: re.Match[str]) -> str:
        value = value_of(reference["braced"] or reference["bare"])
        counts_as_unset = value is None or (value == "" and reference["operator"] == ":-")
        if counts_as_unset:
            return replace_variables(reference["fallback"] or "", value_of, references)
        return value or ""

    return references.sub(expand, text)


def expand_words(line: str, env: Mapping[str, str]) -> list[str] | None:
    """Return the words that a shell would make, or None if it would do more than fill in variables."""
    words = [""]
    position = 0
    while position < len(line):
        part = _SIMPLE_PART.match(line, position)
        if part is None:
            return None
        position = part.end()
        if part["blanks"]:
            words.append("")
            continue
        text = _expand_part(part, env)
        if text is None:
            return None
        words[-1] += text
    return words


def _expand_part(part: re.Match[str], env: Mapping[str, str]) -> str | None:
    if part["home"]:
        return env.get("HOME")
    if part["double"]:
        return _fill_in(part["double"], env)
    if part["unquoted"]:
        value = _fill_in(part["unquoted"], env)
        if value is None or not _ONE_FIELD.fullmatch(value):
            return None
        return value
    return part["text"] or part["single"] or ""


def _fill_in(text: str, env: Mapping[str, str]) -> str | None:
    for name in variable_names(text):
        if name not in env or _SET_BY_SHELLS.fullmatch(name):
            return None
    return replace_variables(text, lambda name: env[name])
