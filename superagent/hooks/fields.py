"""Reads typed values out of a parsed config file, and says where a wrong one stands."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject, compact_json, folded, one_line
from superagent.documents import MAX_DEPTH, MAX_VALUES, DocumentError, read_text
from superagent.system.storage import Stamp, stamp

MAX_ENTRIES = 5_000
MAX_WARNINGS = 50
NOTE_PREFIXES = ("$", "_", "//", "x-")  # Of keys that are remarks, not options.
_MAX_INDEXED_CHARACTERS = 200_000  # In a longer file, an error names the place but not its line.

_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}

Key = str | int


@dataclass(frozen=True)
class Fields:
    """One object in a JSON or YAML file. Keys may be in any case, and a null value counts as absent."""

    values: JsonObject
    source: Path | str
    place: tuple[Key, ...] = ()
    warnings: list[str] = field(default_factory=list)  # Shared by the whole file.

    def __contains__(self, key: str) -> bool:
        return self._get(key) is not None

    def _get(self, key: str) -> Any:
        if key in self.values or not self.values:
            return self.values.get(key)
        return self.values.get(self._by_lower_case.get(str(key).lower(), key))

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {str(key).lower(): key for key in self.values}

    def error(self, key: str, problem: str) -> DocumentError:
        place = (*self.place, key) if key else self.place
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        return DocumentError(
            self.source, f"{name}: {problem}" if name else problem, _line_of(self.source, place)
        )

    def warn(self, key: str, problem: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(str(self.error(key, problem)))

    def warn_of_unknown(self, known: Collection[str]) -> None:
        """A key that is a known one in another style, such as `eventHooks`, is respelled instead."""
        for key in [key for key in self.values if key not in known]:
            if str(key).startswith(NOTE_PREFIXES):
                continue
            if (proper := _by_folded(tuple(known)).get(folded(key))) is None:
                if len(self.warnings) < MAX_WARNINGS:
                    self.warn(str(key), f"unknown key, ignored.{did_you_mean(str(key), known)}")
            elif proper in self.values:
                raise self.error(key, f'it repeats "{proper}". Merge the two.')
            else:
                self.values[proper] = self.values.pop(key)

    def wrong(self, key: str, wanted: str) -> DocumentError:
        if key not in self:
            return self.error(key, f"missing. Add it as {wanted}.")
        value = self._get(key)
        shown = compact_json(value) if isinstance(value, str | bool) else str(value)
        return self.error(key, f"{one_line(shown, 60)} is not {wanted}. Change it.")

    def text(self, key: str, default: str | None = None) -> str:
        """Without a default the key is required, and may not be blank."""
        value = self._get(key)
        if value is None and default is not None:
            return default
        if not isinstance(value, str) or (default is None and not value.strip()):
            raise self.wrong(key, "a string that is not empty")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._get(key)
        if value is None:
            return ()
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise self.wrong(key, "a string or a list of strings")
        return tuple(items)

    def flag(self, key: str, default: bool = False) -> bool:
        truth = _TRUTHS.get(str(self._get(key)).strip().lower()) if key in self else default
        if truth is None:
            raise self.wrong(key, "true or false")
        return truth

    def number(self, key: str, default: float) -> float:
        try:
            value = float(str(self._get(key))) if key in self else default
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.wrong(key, "a number")
        return value

    def seconds(self, key: str, default: float) -> float:
        if (value := self.number(key, default)) <= 0:
            raise self.wrong(key, "a number of seconds above zero")
        return value

    def choice(self, key: str, options: Collection[str], default: str = "") -> str:
        if key not in self:
            return default
        if (value := self.text(key, "").strip().lower()) not in options:
            raise self.wrong(key, f"one of {', '.join(options)}")
        return value

    def variables(self, key: str) -> dict[str, str]:
        if key not in self:
            return {}
        table = self.child(key)
        for name, value in table.values.items():
            if not isinstance(value, str | int | float) or not re.fullmatch(r"[^=\s]+", str(name)):
                raise table.wrong(str(name), "a variable with a string value")
        return {
            str(name): value if isinstance(value, str) else compact_json(value)
            for name, value in table.values.items()
        }

    def child(self, key: str) -> "Fields":
        return self._nested(self._get(key) if key in self else {}, key)

    def entries(self, key: str) -> Iterator["Fields"]:
        """The objects of a list. One object alone is a list of one."""
        value = self._get(key) if key in self else []
        if not isinstance(value, list):
            yield self._nested(value, key)
            return
        if len(value) > MAX_ENTRIES:
            raise self.error(key, f"over the limit of {MAX_ENTRIES:,} entries. Split the file.")
        for index, item in enumerate(value):
            yield self._nested(item, key, index)

    def _nested(self, value: Any, *keys: Key) -> "Fields":
        nested = Fields(value, self.source, (*self.place, *keys), self.warnings)
        if not isinstance(value, dict):
            raise nested.error(
                "", f"{one_line(str(value), 60)} is not an object of keys and values. Change it."
            )
        return nested


@lru_cache(maxsize=32)
def _by_folded(known: tuple[str, ...]) -> dict[str, str]:
    return {folded(name): name for name in reversed(known)}


def _line_of(source: Path | str, place: tuple[Key, ...]) -> int:
    """The line of the value, or of the nearest one around it."""
    lines = _lines(source, stamp(source)) if isinstance(source, Path) else {}
    path = tuple(map(folded, place))
    return next((lines[path[:end]] for end in range(len(path), -1, -1) if path[:end] in lines), 0)


@lru_cache(maxsize=2)
def _lines(source: Path, _: Stamp) -> dict[tuple[str, ...], int]:
    """Kept, as a file may have thousands of faults. JSON and front matter are YAML enough for this."""
    import yaml

    try:
        if len(text := read_text(source)) > _MAX_INDEXED_CHARACTERS:
            return {}
        if source.suffix in (".json", ".lock"):
            text = re.sub(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*[\s\S]*?\*/|\t', _string_or_blank, text)
        root = next(yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), None)
    except (DocumentError, yaml.YAMLError):
        return {}
    lines: dict[tuple[str, ...], int] = {(): 1}
    waiting: list[tuple[tuple[str, ...], Any]] = [((), root)]
    while waiting and len(lines) < MAX_VALUES:
        path, node = waiting.pop()
        for index, item in enumerate(node.value if isinstance(node, yaml.CollectionNode) else ()):
            marked, child = item if isinstance(item, tuple) else (item, item)
            place = (*path, folded(index if marked is child else marked.value))
            lines[place] = marked.start_mark.line + 1
            if len(place) < MAX_DEPTH:
                waiting.append((place, child))
    return lines


def _string_or_blank(match: re.Match[str]) -> str:
    return match[1] or " " + "\n" * match[0].count("\n")
