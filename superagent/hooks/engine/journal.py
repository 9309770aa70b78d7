"""A bounded, private record of every run of a hook, and of every handler that was skipped."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from superagent.core.console import Console, Note
from superagent.core.errors import explain
from superagent.core.project import Project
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
MASK = "***"
NOT_KEPT = "[not kept: it may hold what a hook removes from results]"

_FROM_OUTSIDE = frozenset({"stdout", "stderr", "input", "reason", "failure"})


class Journal:
    def __init__(self, project: Project, console: Console) -> None:
        self.path = project.state_folder / "journal.jsonl"
        self.older_path = project.state_folder / "journal.1.jsonl"
        self._console = console
        self._env = project.env
        self._failed = False
        self._secrets: set[str] = set()

    def keep_secrets_of(self, actions: Iterable[Action]) -> None:
        """One hook's secret can reach another in a tool's result."""
        self._secrets |= secrets_of(actions, self._env)

    def ran(self, about: JsonObject, action: Action, given: Any, run: ProcessResult) -> None:
        """`about` has `kind`, `hook` and `name`, and for a handler `event`, `decision` and `reason`."""
        entry = _stamp() | about
        entry |= {
            "runs": str(action),
            "exit": run.exit_code,
            "failure": about.get("failure") or run.failure,
            "ms": round(run.seconds * 1000, 2),
            "stdout": run.stdout,
            "stderr": run.stderr,
            "input": given,
        }
        if secrets := self._secrets | secrets_of([action], self._env):
            entry |= {key: mask(entry[key], secrets) for key in entry.keys() & _FROM_OUTSIDE}
        for key in ("stdout", "stderr", "reason"):
            entry[key] = cut_middle(entry.get(key, ""), MAX_OUTPUT_CHARACTERS)
        if len(line := compact_json(entry)) > MAX_INPUT_CHARACTERS:
            cut = cut_middle(compact_json(entry["input"]), MAX_OUTPUT_CHARACTERS)
            line = compact_json(entry | {"input": cut, "inputCut": True})
        self._append(line)

    def skipped(self, occurrence: EventContext, skips: str) -> None:
        """All of an occurrence's skips share a line, so that 200 misses cost one write."""
        about = {"kind": "skipped", "event": occurrence.event, "subject": "".join(occurrence.names[:1])}
        self._append(f'{compact_json(_stamp() | about)[:-1]},"skips":[{skips}]}}')

    def entries(self) -> Iterator[JsonObject]:
        """Oldest first, with an entry for each skipped handler."""
        newer = 0
        for path in (self.older_path, self.path):
            with suppress(FileNotFoundError), path.open("rb") as file:
                for line in file:
                    version = re.match(rb'\{"journal": ?([0-9]{1,9})', line)
                    newer += bool(version and int(version[1]) > VERSION)
                    yield from parse_line(line)
        if newer:
            problem = f"{self.path}: {count(newer, 'line')} in a newer format cannot be shown."
            self._console.show(Note(f"{problem} Upgrade Superagent.", "warning"))

    def _append(self, line: str) -> None:
        try:
            descriptor = _open_to_append(self.path)
            try:
                os.write(descriptor, f"{line}\n".encode())
                full = os.lseek(descriptor, 0, os.SEEK_CUR) > MAX_FILE_BYTES
            finally:
                os.close(descriptor)
            # Another process may have rotated it since.
            with suppress(FileNotFoundError):
                if full and self.path.stat().st_size > MAX_FILE_BYTES:
                    os.replace(self.path, self.older_path)
        except OSError as error:
            if not self._failed:
                self._console.show(Note(f"The hook journal cannot be written ({explain(error)}).", "warning"))
            self._failed = True


def encode_skip(handler: Handler, why: str) -> str:
    return compact_json([handler.hook, handler.name, why])


def parse_line(line: bytes) -> list[JsonObject]:
    try:
        # A crash or a full disk can leave half an entry before this one.
        entry = json.loads(line[max(line.rfind(b'{"journal":'), 0) :])
    except ValueError:
        try:
            entry = json.loads(line)
        except ValueError:
            return []
    if not isinstance(entry, dict) or entry.pop("journal", None) != VERSION:
        return []
    if (skips := entry.pop("skips", None)) is None:
        return [entry]
    try:
        return [entry | {"hook": hook, "name": name, "reason": why} for hook, name, why in skips]
    except (TypeError, ValueError):
        return []


def _stamp() -> JsonObject:
    return {"journal": VERSION, "id": os.urandom(4).hex(), "time": round(time.time(), 3)}


def _open_to_append(path: Path) -> int:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        make_private_folder(path.parent)
        return os.open(path, flags, 0o600)


def mask(value: Any, secrets: Iterable[str]) -> Any:
    """A hook that prints JSON shows a secret with its quotes and backslashes escaped."""
    longest_first = sorted(secrets, key=len, reverse=True)  # One may be a part of another.
    forms = [form for secret in longest_first for form in dict.fromkeys((secret, json.dumps(secret)[1:-1]))]
    return map_strings(value, lambda text: reduce(lambda rest, form: rest.replace(form, MASK), forms, text))
