"""What the user entered at the prompt: one JSON object a line, private to them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from superagent.storage import make_private_folder
from superagent.text import compact_json

VERSION = 1
RECALLED_BYTES = 500_000


class PromptHistory(History):
    """A convenience: when the file cannot be used, the history lasts for this run only."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def load_history_strings(self) -> Iterator[str]:
        try:
            with self._path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - RECALLED_BYTES))
                lines = file.readlines()
        except OSError:
            return
        for line in reversed(lines):
            with suppress(ValueError):
                match json.loads(line):
                    case {"version": version, "text": str(text)} if version == VERSION:
                        yield text

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            make_private_folder(self._path.parent)
            with open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(f"{compact_json({'version': VERSION, 'text': string})}\n".encode())
