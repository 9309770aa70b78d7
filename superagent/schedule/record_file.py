"""A private, versioned file of dataclass records by id, read again only after it changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from superagent.core.errors import SuperagentError, explain
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.system.storage import Stamp, locked, read_state, stamp, write_json

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

VERSION = 1

T = TypeVar("T", bound="DataclassInstance")


class RecordFile(Generic[T]):
    def __init__(self, path: Path, record_class: Callable[..., T]) -> None:
        self.path = path
        self._record_class = record_class
        self._stamp: Stamp = None
        self._records: dict[str, T] = {}

    def read(self) -> dict[str, T]:
        current = stamp(self.path)
        if current != self._stamp:
            self._records = self._load()
            self._stamp = current
        return self._records

    @contextmanager
    def editing(self) -> Iterator[dict[str, T]]:
        """Lock the file and yield its records. They are saved afterwards if they have changed."""
        try:
            with locked(self.path.with_suffix(".lock")):
                self._records = self._load()
                records = dict(self._records)
                yield records
                if records != self._records:
                    self.save(records)
        except OSError as error:
            raise SuperagentError(f"Schedules cannot be stored ({explain(error)}). Fix that path.") from None

    def save(self, records: dict[str, T]) -> None:
        """Write the records now. Call it inside `editing`, when the next step needs them on disk."""
        stored = {key: vars(record) for key, record in records.items()}
        write_json(self.path, {"version": VERSION, "records": stored}, new_mode=0o600)
        self._records = dict(records)
        self._stamp = stamp(self.path)

    def _load(self) -> dict[str, T]:
        stored = read_state(self.path, VERSION).get("records", {})
        try:
            return {key: self._parse_record(values) for key, values in stored.items()}
        except (TypeError, AttributeError):
            raise DocumentError(
                self.path, "its records are damaged. Delete the file to start anew."
            ) from None

    def _parse_record(self, values: JsonObject) -> T:
        record = self._record_class(**values)
        for field in fields(record):
            if not _has_type(getattr(record, field.name), field.type):
                raise TypeError(field.name)
        return record


def _has_type(value: object, expected: Any) -> bool:
    if isinstance(value, expected):
        return True
    # JSON does not tell 1 from 1.0.
    return isinstance(value, int) and isinstance(float(value), expected)
