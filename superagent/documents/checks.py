"""The limits on every document, and the errors that say where one is wrong."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from superagent.core.errors import ConfigError
from superagent.core.text import JsonObject

MAX_DEPTH = 64
MAX_VALUES = 200_000
CODE_FENCE = "``` is a Markdown code fence, which does not belong in the file"


class DocumentError(ConfigError):
    """A problem in a file, shown as `file:line:column: problem`. A line or column of 0 is left out."""

    def __init__(self, source: Path | str, problem: str, line: int = 0, column: int = 0) -> None:
        place = "".join(f":{number}" for number in (line, column) if number)
        super().__init__(f"{source}{place}: {problem}")


class RepeatedKey(DocumentError):
    """Parsers silently drop one of the two values, and that one may be a guard."""

    def __init__(self, source: Path | str, key: object, line: int = 0) -> None:
        super().__init__(source, f'the key "{key}" stands twice in one object. Merge the two.', line)


def as_object(value: object, source: Path | str) -> JsonObject:
    """Return a document's top-level value, or raise if it is not an object."""
    if not isinstance(value, dict):
        raise DocumentError(source, "the top level must be an object of keys and values.", line=1)
    return value


def levels(value: object) -> Iterator[list[Any]]:
    """Yield the values at each depth, down to the first depth that is over the limit."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        yield level
        children: list[Any] = []
        for item in level:
            if isinstance(item, dict):
                children.extend(item.values())
            elif isinstance(item, list):
                children.extend(item)
        if not children:
            return
        level = children


def is_too_deep(value: object) -> bool:
    depth = sum(1 for _ in levels(value))
    return depth > MAX_DEPTH


def too_deep(source: Path | str) -> DocumentError:
    return DocumentError(source, f"nesting is over the limit of {MAX_DEPTH} levels. Flatten it.")


def too_many(source: Path | str) -> DocumentError:
    return DocumentError(source, f"it comes to more than the limit of {MAX_VALUES:,} values. Shorten it.")
