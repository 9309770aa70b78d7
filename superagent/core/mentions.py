"""Finds `@path` in a prompt or an instruction file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex

# An address such as me@example.com has no blank before its @.
_MENTION = lazy_regex(r"""(?<![^\s(\[*])@(?:"([^"\n]{1,4096})"|((?:\\ |[^\s"]){1,4096}))""")
_FENCE = lazy_regex(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_SPAN = lazy_regex(r"`[^`]*`")
_PUNCTUATION = ".,;:!?)]*'。、，：；！？）"
_MAX_TRAILING = 4


def mentions(text: str) -> list[str]:
    """Return each name after an @, once. Code in backticks holds none."""
    names = []
    for line in _lines_outside_code(text):
        for quoted, plain in _MENTION.findall(line):
            names.append(quoted or plain.replace("\\ ", " "))
    return list(dict.fromkeys(names))


def _lines_outside_code(text: str) -> Iterator[str]:
    if "@" not in text:
        return
    open_fence = ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        else:
            yield _CODE_SPAN.sub("`", line)


def find_mentioned(name: str, folders: Sequence[Path], env: Environment) -> Path | None:
    """Return what the name leads to from the first folder that has it. Punctuation may follow the name."""
    for spelling in _spellings(name):
        for folder in folders:
            path = folder / env.expanduser(spelling)
            if os.path.exists(path):
                return path
    return None


def without_punctuation(name: str) -> str:
    return name.rstrip(_PUNCTUATION)


def _spellings(name: str) -> Iterator[str]:
    if not without_punctuation(name):
        return
    yield name
    for _ in range(_MAX_TRAILING):
        if name[-1] not in _PUNCTUATION:
            break
        name = name[:-1]
        yield name
    if name.endswith("'s"):
        yield name.removesuffix("'s")


def as_mention(name: str) -> str:
    """Return the text that mentions this path."""
    if any(character.isspace() for character in name):
        return f'@"{name}"'
    return f"@{name}"
