"""A private, versioned file of dataclass records by id, read again only after it changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from superagent.core.errors import SuperagentError, explain
from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.system.storage import Stamp, locked, read_state, stamp, write_json

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

VERSION = 1

T = TypeVar("T", bound="DataclassInstance")


class RecordFile(Generic[T]):
    def __init__(self, path: Path, record: Callable[..., T]) -> None:
        self.path = path
        self._record = record
        self._stamp: Stamp = None
        self._records: dict[str, T] = {}

    def read(self) -> dict[str, T]:
        if (current := stamp(self.path)) != self._stamp:
            self._records, self._stamp = self._load(), current
        return self._records

    @contextmanager
    def editing(self) -> Iterator[dict[str, T]]:
        """Other processes wait meanwhile."""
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
        """For use while editing, where a change must be on disk before the next step."""
        stored = {key: vars(record) for key, record in records.items()}
        write_json(self.path, {"version": VERSION, "records": stored}, new_mode=0o600)
        self._records, self._stamp = dict(records), stamp(self.path)

    def _load(self) -> dict[str, T]:
        stored = read_state(self.path, VERSION).get("records", {})
        try:
            return {key: self._checked(values) for key, values in stored.items()}
        except (TypeError, AttributeError):
            raise DocumentError(
                self.path, "its records are damaged. Delete the file to start anew."
            ) from None

    def _checked(self, values: JsonObject) -> T:
        record = self._record(**values)
        for field in fields(record):
            value = getattr(record, field.name)
            if not any(isinstance(form, field.type) for form in _forms(value)):  # type: ignore[arg-type]
                raise TypeError(field.name)
        return record


def _forms(value: object) -> tuple[object, ...]:
    """JSON does not tell 1 from 1.0."""
    return (value, float(value)) if isinstance(value, int) else (value,)
