"""Finds the line on which a value stands in a JSON or YAML file, for error messages."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from superagent.core.text import folded
from superagent.documents import MAX_DEPTH, MAX_VALUES, DocumentError, read_text
from superagent.system.storage import Stamp, stamp

_MAX_INDEXED_CHARACTERS = 200_000  # In a longer file, an error names the place but not its line.

_STRING_COMMENT_OR_TAB = r"""(?x)
      (?P<string> "(?:[^"\\\n]|\\.)*" )
    | //.*
    | /\*[\s\S]*?\*/
    | \t
"""

_Place = tuple[str, ...]  # The folded keys and list indexes that lead to a value.


def line_of(path: Path, keys: tuple[str | int, ...]) -> int:
    """Return the line of the value, or of the nearest one around it, or 0 when that is not known."""
    lines = _index_lines(path, stamp(path))
    place = tuple(folded(key) for key in keys)
    while place and place not in lines:
        place = place[:-1]
    return lines.get(place, 0)


@lru_cache(maxsize=2)  # A file may have thousands of faults. The stamp is only part of the cache's key.
def _index_lines(path: Path, _: Stamp) -> dict[_Place, int]:
    import yaml

    try:
        text = read_text(path)
        if len(text) > _MAX_INDEXED_CHARACTERS:
            return {}
        # Front matter is YAML, and so is JSON without its comments and tabs.
        if path.suffix in (".json", ".lock"):
            text = re.sub(_STRING_COMMENT_OR_TAB, _blank_unless_string, text)
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        root = next(yaml.compose_all(text, loader), None)
    except (DocumentError, yaml.YAMLError):
        return {}

    lines: dict[_Place, int] = {(): 1}
    waiting: list[tuple[_Place, Any]] = [((), root)]
    while waiting and len(lines) < MAX_VALUES:
        parent, node = waiting.pop()
        for key, line, child in _children(node):
            place = (*parent, folded(key))
            lines[place] = line
            if len(place) < MAX_DEPTH:
                waiting.append((place, child))
    return lines


def _children(node: Any) -> Iterator[tuple[object, int, Any]]:
    """Yield the key or index, the line and the node of each value in a YAML node."""
    import yaml

    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield key.value, key.start_mark.line + 1, child
    elif isinstance(node, yaml.SequenceNode):
        for index, child in enumerate(node.value):
            yield index, child.start_mark.line + 1, child


def _blank_unless_string(match: re.Match[str]) -> str:
    if match["string"]:
        return match["string"]
    return " " + "\n" * match[0].count("\n")
