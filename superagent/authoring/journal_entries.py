"""The journal's entries as records, and the tail of the journal as it grows."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple

from superagent.core.text import JsonObject
from superagent.hooks.engine.journal import Journal, parse_line

POLL_SECONDS = 0.1


class JournalEntry(NamedTuple):
    id: str
    time: float
    kind: str  # tool, command, event or skipped.
    hook: str
    name: str
    event: str
    subject: str  # The tool or command that the event is about.
    runs: str
    input: Any
    stdout: str
    stderr: str
    exit_code: int | None
    decision: str
    reason: str
    failure: str
    ms: float
    stored: JsonObject

    @property
    def title(self) -> str:
        """What was called, such as `pre_tool bash` or `/todos`."""
        if self.kind == "command":
            return f"/{self.name}"
        return f"tool {self.name}" if self.kind == "tool" else f"{self.event} {self.subject}".strip()

    @property
    def is_about_ih(self) -> bool:
        """A handler saw a `/ih` line and let it be. Looking at the journal adds such entries."""
        is_quiet = not (self.decision or self.failure or self.exit_code)
        return self.event.endswith("_command") and self.subject == "ih" and is_quiet

    @property
    def handler(self) -> str:
        return f"{self.hook} ({self.name})" if self.event and self.name != self.hook else self.hook


def read_entries(stored: Iterable[JsonObject]) -> Iterator[JournalEntry]:
    """A damaged entry is left out."""
    for each in stored:
        with suppress(KeyError, TypeError, ValueError):
            yield _entry(each)


def _entry(stored: JsonObject) -> JournalEntry:
    def text(key: str) -> str:
        return str(stored.get(key) or "")

    given = stored.get("input")
    payload = given if isinstance(given, dict) and text("event") else {}
    return JournalEntry(
        str(stored["id"]),
        float(stored["time"]),
        str(stored["kind"]),
        str(stored["hook"]),
        text("name"),
        text("event"),
        text("subject") or str(payload.get("toolName") or payload.get("name") or ""),
        text("runs"),
        given,
        text("stdout"),
        text("stderr"),
        stored.get("exit"),
        text("decision"),
        text("reason"),
        text("failure"),
        float(stored.get("ms", 0)),
        stored,
    )


async def follow(journal: Journal) -> AsyncIterator[list[JournalEntry]]:
    """First all that the journal holds, then each batch that is added, across rotations."""
    lines: list[bytes] = []
    with suppress(FileNotFoundError):
        lines = journal.older_path.read_bytes().splitlines()
    while True:
        with ExitStack() as stack:
            file = None
            with suppress(FileNotFoundError):
                file = stack.enter_context(journal.path.open("rb"))
            current = True
            while current:
                # Asked before the read, so that a rotated file is read to its end.
                current = file is not None and _is_current(file, journal)
                lines += _whole_lines(file) if file else []
                yield list(read_entries(each for line in lines for each in parse_line(line)))
                lines = []
                await asyncio.sleep(POLL_SECONDS)


def _is_current(file: IO[bytes], journal: Journal) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), journal.path.stat())
    except FileNotFoundError:
        return False


def _whole_lines(file: IO[bytes]) -> list[bytes]:
    *lines, unfinished = file.read().split(b"\n")
    file.seek(-len(unfinished), os.SEEK_CUR)
    return lines
