"""What every document must keep to, and the error that says where one does not."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from superagent.core.errors import ConfigError
from superagent.core.text import JsonObject

MAX_DEPTH = 64
MAX_VALUES = 200_000
CODE_FENCE = "``` is a Markdown code fence, which does not belong in the file"


class DocumentError(ConfigError):
    def __init__(self, source: Path | str, problem: str, line: int = 0, column: int = 0) -> None:
        place = "".join(f":{number}" for number in (line, column) if number)
        super().__init__(f"{source}{place}: {problem}")


class RepeatedKey(DocumentError):
    """Parsers drop one of the two values in silence, and that may be a guard."""

    def __init__(self, source: Path | str, key: object, line: int = 0) -> None:
        super().__init__(source, f'the key "{key}" stands twice in one object. Merge the two.', line)


def as_object(value: object, source: Path | str) -> JsonObject:
    if not isinstance(value, dict):
        raise DocumentError(source, "the top level must be an object of keys and values.", 1)
    return value


def levels(value: object) -> Iterator[list[Any]]:
    """The values at each depth, down to the first that is over the limit."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        yield level
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return


def is_too_deep(value: object) -> bool:
    return sum(1 for _ in levels(value)) > MAX_DEPTH


def too_deep(source: Path | str) -> DocumentError:
    return DocumentError(source, f"nesting is over the limit of {MAX_DEPTH} levels. Flatten it.")


def too_many(source: Path | str) -> DocumentError:
    return DocumentError(source, f"it comes to more than the limit of {MAX_VALUES:,} values. Shorten it.")
