"""What the user entered at the prompt: one JSON object a line, private to them."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from superagent.core.secrets import without_config_value
from superagent.system.storage import append_record

VERSION = 1
RECALLED_BYTES = 500_000  # The file is rotated at this size, and one older file is kept.
MAX_ENTRY_CHARACTERS = 50_000  # One huge paste must not push out all else.


class PromptHistory(History):
    """Keeps the input history in a file. If the file cannot be used, it lasts for this run only."""

    def __init__(self, path: Path, expand: Callable[[str], str] = str) -> None:
        super().__init__()
        self._expand = expand  # A paste's placeholder would mean nothing to the next run.
        self._path = path
        self._older = path.with_suffix(".1.jsonl")

    def load_history_strings(self) -> Iterator[str]:
        newer = _tail(self._path, RECALLED_BYTES)
        older = _tail(self._older, RECALLED_BYTES - len(newer))
        lines = older.split(b"\n") + newer.split(b"\n")
        for line in reversed(lines):
            with suppress(ValueError, RecursionError):
                match json.loads(line):
                    case {"version": version, "text": str(text)} if version == VERSION:
                        yield text

    def store_string(self, string: str) -> None:
        string = self._expand(string)
        if len(string) > MAX_ENTRY_CHARACTERS or without_config_value(string) != string:
            return
        with suppress(OSError):
            append_record(self._path, {"version": VERSION, "text": string}, self._older, RECALLED_BYTES)


def _tail(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(max(0, end - size))
            return file.read(size)
    except OSError:
        return b""
