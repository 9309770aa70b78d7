"""What the user entered at the prompt: one JSON object a line, private to them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from superagent.system.storage import append_record

VERSION = 1
RECALLED_BYTES = 500_000  # A file of this size is set aside, and the one before it goes.
MAX_ENTRY_CHARACTERS = 50_000  # One huge paste must not push out all else.


class PromptHistory(History):
    """A convenience: when the file cannot be used, the history lasts for this run only."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._older = path, path.with_suffix(".1.jsonl")

    def load_history_strings(self) -> Iterator[str]:
        newest = _tail(self._path, RECALLED_BYTES)
        for line in reversed(
            (_tail(self._older, RECALLED_BYTES - len(newest)) + b"\n" + newest).split(b"\n")
        ):
            with suppress(ValueError, RecursionError):
                match json.loads(line):
                    case {"version": version, "text": str(text)} if version == VERSION:
                        yield text

    def store_string(self, string: str) -> None:
        if len(string) <= MAX_ENTRY_CHARACTERS:
            with suppress(OSError):
                append_record(self._path, {"version": VERSION, "text": string}, self._older, RECALLED_BYTES)


def _tail(path: Path, size: int) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read(size)
    return b""
