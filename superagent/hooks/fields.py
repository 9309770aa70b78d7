"""Reads typed values out of a parsed config file, and says where a wrong one stands."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from superagent.core.errors import did_you_mean
from superagent.core.frozen import frozen
from superagent.core.text import JsonObject, as_text, compact_json, folded, one_line
from superagent.documents import DocumentError
from superagent.hooks.source_lines import line_of

MAX_ENTRIES = 5_000
MAX_WARNINGS = 50
NOTE_PREFIXES = ("$", "_", "//", "x-")  # Of keys that are remarks, not options.

_TRUE_WORDS = ("true", "yes", "on", "1")
_FALSE_WORDS = ("false", "no", "off", "0")

Key = str | int


@frozen
class Fields:
    """One object in a JSON or YAML file. Keys may be in any case, and a null value counts as absent."""

    values: JsonObject
    source: Path | str
    place: tuple[Key, ...] = ()  # The keys and indexes that lead to this object.
    warnings: list[str] = field(default_factory=list)  # Shared by the whole file.

    def __contains__(self, key: str) -> bool:
        return self._get(key) is not None

    def _get(self, key: str) -> Any:
        if key in self.values or not self.values:
            return self.values.get(key)
        written_key = self._by_lower_case.get(str(key).lower(), key)
        return self.values.get(written_key)

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {str(key).lower(): key for key in self.values}

    def error(self, key: str, problem: str) -> DocumentError:
        """Make an error that names the file, the line and the key. An empty key means this object."""
        place = self.place
        if key:
            place = (*place, key)
        name = _place_name(place)
        if name:
            problem = f"{name}: {problem}"
        line = 0
        if isinstance(self.source, Path):
            line = line_of(self.source, place)
        return DocumentError(self.source, problem, line)

    def wrong(self, key: str, wanted: str) -> DocumentError:
        """Make the error for a value that is missing, or is not what `wanted` describes."""
        if key not in self:
            return self.error(key, f"missing. Add it as {wanted}.")
        value = self._get(key)
        shown = compact_json(value) if isinstance(value, str | bool) else str(value)
        return self.error(key, f"{one_line(shown, 60)} is not {wanted}. Change it.")

    def warn(self, key: str, problem: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(str(self.error(key, problem)))

    def warn_of_unknown(self, known: Collection[str]) -> None:
        """Warn of each key that `unknown_keys` finds."""
        for key in self.unknown_keys(known):
            if len(self.warnings) < MAX_WARNINGS:  # A suggestion is slow to find.
                self.warn(key, f"unknown key, ignored.{did_you_mean(key, known)}")

    def unknown_keys(self, known: Collection[str]) -> Iterator[str]:
        """Yield the unknown keys. A known one in another style, such as `eventHooks`, is renamed instead."""
        for key in list(self.values):
            if key in known or str(key).startswith(NOTE_PREFIXES):
                continue
            known_key = _by_folded(tuple(known)).get(folded(key))
            if known_key is None:
                yield str(key)
            elif known_key in self.values:
                raise self.error(key, f'it repeats "{known_key}". Merge the two.')
            else:
                self.values[known_key] = self.values.pop(key)

    def text(self, key: str, default: str | None = None) -> str:
        """Read a string. Without a default the key is required, and may not be blank."""
        value = self._get(key)
        if value is None and default is not None:
            return default
        required = default is None
        if not isinstance(value, str) or (required and not value.strip()):
            raise self.wrong(key, "a string that is not empty")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """Read a list of strings. One string alone is a list of one."""
        value = self._get(key)
        if value is None:
            return ()
        if isinstance(value, str):
            return (value,)
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.wrong(key, "a string or a list of strings")
        return tuple(value)

    def flag(self, key: str, default: bool = False) -> bool:
        """Read a boolean, which may also be written as yes or no, on or off, 1 or 0."""
        value = self._get(key)
        if value is None:
            return default
        word = str(value).strip().lower()
        if word in _TRUE_WORDS:
            return True
        if word in _FALSE_WORDS:
            return False
        raise self.wrong(key, "true or false")

    def number(self, key: str, default: float) -> float:
        """Read a finite number, which may be written as a string."""
        number = default
        if key in self:
            try:
                number = float(str(self._get(key)))
            except ValueError:
                raise self.wrong(key, "a number") from None
        if not math.isfinite(number):
            raise self.wrong(key, "a number")
        return number

    def seconds(self, key: str, default: float) -> float:
        seconds = self.number(key, default)
        if seconds <= 0:
            raise self.wrong(key, "a number of seconds above zero")
        return seconds

    def choice(self, key: str, options: Collection[str], default: str = "") -> str:
        """Read one of the options, written in any case."""
        if key not in self:
            return default
        value = self.text(key, "").strip().lower()
        if value not in options:
            raise self.wrong(key, f"one of {', '.join(options)}")
        return value

    def variables(self, key: str) -> dict[str, str]:
        """Read a table of environment variables. Numbers and booleans become strings."""
        if key not in self:
            return {}
        table = self.child(key)
        variables = {}
        for written_name, value in table.values.items():
            name = str(written_name)
            if not isinstance(value, str | int | float) or not re.fullmatch(r"[^=\s]+", name):
                raise table.wrong(name, "a variable with a string value")
            variables[name] = as_text(value)
        return variables

    def child(self, key: str) -> "Fields":
        """Read a nested object. An absent one is empty."""
        value = self._get(key)
        if value is None:
            value = {}
        return self._nested(value, key)

    def entries(self, key: str) -> Iterator["Fields"]:
        """Yield the objects of a list. One object alone is a list of one."""
        value = self._get(key)
        if value is None:
            return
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
            shown = one_line(str(value), 60)
            raise nested.error("", f"{shown} is not an object of keys and values. Change it.")
        return nested


def _place_name(place: tuple[Key, ...]) -> str:
    """Write a place as `tools[0].name`."""
    name = ""
    for part in place:
        if isinstance(part, int):
            name += f"[{part}]"
        else:
            name += f".{part}"
    return name.lstrip(".")


@lru_cache(maxsize=32)
def _by_folded(known: tuple[str, ...]) -> dict[str, str]:
    """Of two keys that fold to the same, the first wins."""
    return {folded(name): name for name in reversed(known)}
