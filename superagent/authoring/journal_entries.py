"""The journal's entries as records, and the tail of the journal as it grows."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

from superagent.authoring.diagnostics import has_crashed
from superagent.core.text import JsonObject
from superagent.hooks.engine.journal import Journal, parse_line
from superagent.hooks.event_table import COMMAND_EVENTS

POLL_SECONDS = 0.1


class JournalEntry(NamedTuple):
    id: str
    time: float
    kind: str  # tool, command, event or skipped.
    hook: str
    name: str
    event: str
    subject: str  # The tool or command that the event is about.
    runs: str  # The command line, or other action, that ran.
    input: Any
    stdout: str
    stderr: str
    exit_code: int | None
    decision: str
    reason: str
    failure: str
    ms: float
    stored: JsonObject  # The entry as the journal holds it.

    @property
    def title(self) -> str:
        """What was called, such as `pre_tool bash` or `/todos`."""
        if self.kind == "command":
            return f"/{self.name}"
        if self.kind == "tool":
            return f"tool {self.name}"
        return f"{self.event} {self.subject}".strip()

    @property
    def label(self) -> str:
        """The hook's name, with the handler's where that differs."""
        if self.event and self.name != self.hook:
            return f"{self.hook} ({self.name})"
        return self.hook

    @property
    def is_observed(self) -> bool:
        """Whether its hook only observed, so that its decision had no effect."""
        return self.stored.get("observed") is True

    @property
    def is_skip(self) -> bool:
        return self.kind == "skipped"

    @property
    def has_failed(self) -> bool:
        if self.failure:
            return True
        if not self.exit_code:
            return False
        # A handler's exit code may be its way to deny.
        return not self.event or has_crashed(self.stderr)

    @property
    def is_ih_noise(self) -> bool:
        """Whether a handler only let an `/ih` line through. Looking at the journal adds such entries."""
        if self.decision or self.failure or self.exit_code:
            return False
        return self.event in COMMAND_EVENTS and self.subject == "ih"


def read_entries(stored: Iterable[JsonObject]) -> Iterator[JournalEntry]:
    """Turn stored entries into records, leaving out those that are damaged."""
    for document in stored:
        with suppress(KeyError, TypeError, ValueError):
            yield _read_entry(document)


def _read_entry(stored: JsonObject) -> JournalEntry:
    def text(key: str) -> str:
        return str(stored.get(key) or "")

    given = stored.get("input")
    subject = text("subject")
    if not subject and text("event") and isinstance(given, dict):
        subject = str(given.get("toolName") or given.get("name") or "")
    return JournalEntry(
        id=str(stored["id"]),
        time=float(stored["time"]),
        kind=str(stored["kind"]),
        hook=str(stored["hook"]),
        name=text("name"),
        event=text("event"),
        subject=subject,
        runs=text("runs"),
        input=given,
        stdout=text("stdout"),
        stderr=text("stderr"),
        exit_code=stored.get("exit"),
        decision=text("decision"),
        reason=text("reason"),
        failure=text("failure"),
        ms=float(stored.get("ms", 0)),
        stored=stored,
    )


def without_ih_noise(entries: Sequence[JournalEntry]) -> Sequence[JournalEntry]:
    """Leave out the entries that `/ih` itself caused, unless there are no others."""
    others = [entry for entry in entries if not entry.is_ih_noise]
    return others or entries


async def follow(journal: Journal) -> AsyncIterator[list[JournalEntry]]:
    """Yield all that the journal holds, then each batch that is added, across rotations."""
    pending: list[bytes] = []
    with suppress(FileNotFoundError):
        pending = journal.older_path.read_bytes().splitlines()
    while True:
        try:
            file = journal.path.open("rb")
        except FileNotFoundError:
            yield _parse_lines(pending)
            pending = []
            await asyncio.sleep(POLL_SECONDS)
            continue
        with file:
            is_rotated = False
            while not is_rotated:
                # This is checked before the read, so that a rotated file is read to its end.
                is_rotated = not _is_current(file, journal)
                yield _parse_lines(pending + _read_whole_lines(file))
                pending = []
                await asyncio.sleep(POLL_SECONDS)


def _parse_lines(lines: list[bytes]) -> list[JournalEntry]:
    entries: list[JournalEntry] = []
    for line in lines:
        entries += read_entries(parse_line(line))
    return entries


def _is_current(file: IO[bytes], journal: Journal) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), journal.path.stat())
    except FileNotFoundError:
        return False


def _read_whole_lines(file: IO[bytes]) -> list[bytes]:
    """Read to the last line end, and leave an unfinished line for the next read."""
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return lines
