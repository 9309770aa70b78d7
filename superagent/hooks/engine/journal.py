"""A bounded, private record of every run of a hook, and of every handler that was skipped."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from superagent.core.console import Console, Note
from superagent.core.errors import explain
from superagent.core.project import Project
from superagent.core.secrets import MASK, known_secrets
from superagent.core.text import JsonObject, compact_json, count, cut_middle, map_strings
from superagent.hooks.definitions import Action, Handler
from superagent.hooks.events import EventContext
from superagent.hooks.programs import secrets_of
from superagent.system.processes import ProcessResult
from superagent.system.storage import make_private_folder

VERSION = 1
MAX_FILE_BYTES = 8 * 2**20  # One older file is kept beside it.
MAX_INPUT_CHARACTERS = 256_000
MAX_OUTPUT_CHARACTERS = 16_000
NOT_KEPT = "[not kept: it may hold what a hook removes from results]"

_KEYS_TO_MASK = frozenset({"stdout", "stderr", "input", "reason", "failure"})
_ENTRY_START = b'{"journal":'


class Journal:
    """A file of JSON lines, which several processes may append to at once."""

    def __init__(self, project: Project, console: Console) -> None:
        self.path = project.state_folder / "journal.jsonl"
        self.older_path = project.state_folder / "journal.1.jsonl"
        self._console = console
        self._env = project.env
        self._config_secrets = known_secrets(project)
        self._warned = False
        self._secrets: set[str] = set()

    def keep_secrets_of(self, actions: Iterable[Action]) -> None:
        """Mask these actions' secrets in every entry, since one can reach another hook in a tool's result."""
        self._secrets |= secrets_of(actions, self._env)

    def ran(self, about: JsonObject, action: Action, given: Any, run: ProcessResult) -> None:
        """Record a run on the input `given`.

        `about` has `kind`, `hook` and `name`, and for a handler `event`, `decision`, `reason` and `failure`.
        """
        entry = _new_entry() | about
        entry |= {
            "runs": str(action),
            "exit": run.exit_code,
            "failure": about.get("failure") or run.failure,
            "ms": round(run.seconds * 1000, 2),
            "stdout": run.stdout,
            "stderr": run.stderr,
            "input": given,
        }
        # Masking comes before cutting, which could leave half a secret.
        if self._config_secrets:
            for key in entry.keys() & _KEYS_TO_MASK:
                entry[key] = self._config_secrets.mask_json(entry[key])
        secrets = self._secrets | secrets_of([action], self._env)
        if secrets:
            for key in entry.keys() & _KEYS_TO_MASK:
                entry[key] = mask(entry[key], secrets)
        for key in ("stdout", "stderr", "reason"):
            entry[key] = cut_middle(entry.get(key, ""), MAX_OUTPUT_CHARACTERS)
        line = compact_json(entry)
        if len(line) > MAX_INPUT_CHARACTERS:
            entry["input"] = cut_middle(compact_json(entry["input"]), MAX_OUTPUT_CHARACTERS)
            entry["inputCut"] = True
            line = compact_json(entry)
        self._append(line)

    def skipped(self, context: EventContext, skips: str) -> None:
        """Record results of `encode_skip`, joined by commas. They share a line, so 200 cost one write."""
        subject = context.names[0] if context.names else ""
        entry = _new_entry() | {"kind": "skipped", "event": context.event, "subject": subject}
        unclosed = compact_json(entry).removesuffix("}")
        self._append(f'{unclosed},"skips":[{skips}]}}')

    def entries(self) -> Iterator[JsonObject]:
        """Yield the entries, oldest first, with one for each skipped handler."""
        newer_lines = 0
        for path in (self.older_path, self.path):
            with suppress(FileNotFoundError), path.open("rb") as file:
                for line in file:
                    if _has_newer_format(line):
                        newer_lines += 1
                    yield from parse_line(line)
        if newer_lines:
            problem = f"{self.path}: {count(newer_lines, 'line')} in a newer format cannot be shown."
            self._console.show(Note(f"{problem} Upgrade Superagent.", "warning"))

    def _append(self, line: str) -> None:
        try:
            size = _append_line(self.path, line)
            if size > MAX_FILE_BYTES:
                self._rotate()
        except OSError as error:
            if not self._warned:
                self._console.show(Note(f"The hook journal cannot be written ({explain(error)}).", "warning"))
            self._warned = True

    def _rotate(self) -> None:
        # Another process may have rotated it since the write.
        with suppress(FileNotFoundError):
            if self.path.stat().st_size > MAX_FILE_BYTES:
                os.replace(self.path, self.older_path)


def encode_skip(handler: Handler, reason: str) -> str:
    return compact_json([handler.hook, handler.name, reason])


def parse_line(line: bytes) -> list[JsonObject]:
    """Return the entries of one line. A damaged line, or one of another version, has none."""
    entry = _decode(line)
    if not isinstance(entry, dict) or entry.pop("journal", None) != VERSION:
        return []
    skips = entry.pop("skips", None)
    if skips is None:
        return [entry]
    try:
        return [entry | {"hook": hook, "name": name, "reason": reason} for hook, name, reason in skips]
    except (TypeError, ValueError):
        return []


def hide_output(run: ProcessResult) -> ProcessResult:
    """Return the run with a placeholder for whatever it printed."""
    if run.stdout:
        run = replace(run, stdout=NOT_KEPT)
    if run.stderr:
        run = replace(run, stderr=NOT_KEPT)
    return run


def mask(value: Any, secrets: Iterable[str]) -> Any:
    """Replace the secrets in every string of a JSON value."""
    spellings = []
    for secret in sorted(secrets, key=len, reverse=True):  # One may be a part of another.
        spellings.append(secret)
        # A hook that prints JSON shows a secret with its quotes and backslashes escaped.
        escaped = json.dumps(secret)[1:-1]
        if escaped != secret:
            spellings.append(escaped)

    def mask_text(text: str) -> str:
        for spelling in spellings:
            text = text.replace(spelling, MASK)
        return text

    return map_strings(value, mask_text)


def _decode(line: bytes) -> Any:
    # A crash or a full disk can leave half an entry before this one.
    last_start = max(line.rfind(_ENTRY_START), 0)
    # The whole line is tried too, since an entry's input can hold the same key.
    for text in (line[last_start:], line):
        with suppress(ValueError):
            return json.loads(text)
    return None


def _has_newer_format(line: bytes) -> bool:
    version = re.match(rb'\{"journal": ?([0-9]{1,9})', line)
    return version is not None and int(version[1]) > VERSION


def _new_entry() -> JsonObject:
    return {"journal": VERSION, "id": os.urandom(4).hex(), "time": round(time.time(), 3)}


def _append_line(path: Path, line: str) -> int:
    """Append the line with one write, and return the file's size after it."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        make_private_folder(path.parent)
        descriptor = os.open(path, flags, 0o600)
    try:
        os.write(descriptor, f"{line}\n".encode())
        return os.lseek(descriptor, 0, os.SEEK_CUR)
    finally:
        os.close(descriptor)
