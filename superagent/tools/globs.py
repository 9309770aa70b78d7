"""Turns a glob into a regular expression that can run under a time limit."""

import math
import re
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.core.patterns import compile_pattern
from superagent.core.tool import ToolError

if TYPE_CHECKING:
    import regex

_TOKEN = lazy_regex(
    r"""
      \*\*/                # Any number of folders.
    | \*+
    | \[ [!^]? [^\]]+ \]  # A set of characters.
    | \\.                  # An escaped character.
    | .
    """,
    re.DOTALL | re.VERBOSE,
)
_SPECIAL = lazy_regex(r"[*?\[{\\]")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


class GlobReach(NamedTuple):
    """Where a glob's matches can lie."""

    folders: list[str]  # The leading ones that it spells out.
    depth: float  # How many levels it goes below those.
    name: str  # The file's name, if that is spelled out too.


def glob_reach(glob: str) -> GlobReach:
    if "/" not in glob:
        return GlobReach([], math.inf, "" if _SPECIAL.search(glob) else glob)
    *parents, name = glob.removeprefix("./").split("/")
    folders = list(takewhile(lambda part: not _SPECIAL.search(part), parents))
    # A set such as `[!a]` also matches a slash.
    is_unbounded = "**" in glob or "[" in glob or not name
    depth = math.inf if is_unbounded else len(parents) - len(folders) + 1
    if folders != parents or _SPECIAL.search(name):
        name = ""
    return GlobReach(folders, depth, name)


def compile_glob(glob: str) -> "regex.Pattern[str]":
    """Return a pattern for `fullmatch` on a relative path. A glob without a slash matches at any depth."""
    if glob.startswith(("/", "~/")) or ".." in glob.split("/"):
        raise ToolError("A glob cannot leave the folder that is searched. Name that folder in `path`.")
    pieces = ["(?s)"]
    if "/" not in glob:
        pieces.append(_WILDCARDS["**/"])
    open_braces = 0
    for token in _TOKEN.findall(glob.removeprefix("./")):
        if token == "{":
            open_braces += 1
            pieces.append("(?:")
        elif token == "," and open_braces:
            pieces.append("|")
        elif token == "}" and open_braces:
            open_braces -= 1
            pieces.append(")")
        else:
            pieces.append(_translate(token))
    if glob.endswith("/"):
        pieces.append(".*")
    try:
        return compile_pattern("".join(pieces))
    except ValueError:
        raise ToolError(f"{glob!r} is not a valid glob. Write one such as src/**/*.{{js,ts}}.") from None


def _translate(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if token.startswith("**"):
        return ".*"
    if token.startswith("[") and len(token) > 1:
        # Web frameworks name folders `[id]`, so the brackets may also stand for themselves.
        character_set = token.replace("[!", "[^", 1)
        return f"(?:{character_set}|{re.escape(token)})"
    return re.escape(token[-1])  # Without the backslash, if it has one.
