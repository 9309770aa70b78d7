"""Explains a path that differs from a real one only in characters that look the same.

The real file is never opened in its place: rules and gates have judged the name as it was given.
"""

import json
import os
import unicodedata
from pathlib import Path

from superagent.core.project import Project
from superagent.core.tool import ToolError

_QUOTES = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u201e", "'''\"\"\"")
_DASHES = str.maketrans("\u2010\u2012\u2013\u2014\u2212", "-----")


def refuse_look_alike(project: Project, path: Path, name: str) -> None:
    """Raise ToolError with the difference, if this missing path looks like one that exists."""
    real = _find_look_alike(path)
    if real == path:
        return
    given_text = project.display(path)
    real_text = project.display(real)
    raise ToolError(
        f"{name} does not exist, but a path that looks the same does. "
        f"{_first_difference(given_text, real_text)} As a JSON string, it is {json.dumps(real_text)}."
    )


def _find_look_alike(path: Path) -> Path:
    found = Path(path.anchor)
    for part in path.parts[1:]:
        found /= _spelling_in(found, part)
    return found


def _spelling_in(folder: Path, name: str) -> str:
    if os.path.lexists(folder / name):
        return name
    try:
        neighbours = os.listdir(folder)
    except OSError:
        return name
    wanted = _appearance(name)
    return min((other for other in neighbours if _appearance(other) == wanted), default=name)


def _appearance(name: str) -> str:
    if not name.isascii():
        # NFKC composes accents, and turns every kind of space into the plain one.
        name = unicodedata.normalize("NFKC", name).translate(_QUOTES).translate(_DASHES)
        name = "".join(character for character in name if unicodedata.category(character) != "Cf")
    return name.strip()


def _first_difference(given: str, real: str) -> str:
    if unicodedata.normalize("NFC", given) == unicodedata.normalize("NFC", real):
        return "Its accents are in another Unicode form (NFC or NFD)."
    position = 0
    while given[position : position + 1] == real[position : position + 1]:
        position += 1
    return f"It has {_describe(real, position)} where yours has {_describe(given, position)}."


def _describe(text: str, position: int) -> str:
    if position == len(text):
        return "nothing"
    character = text[position]
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
