"""What the readers of every agent's transcripts share: the records, and the walk over the lines."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from superagent.authoring.backtest.checkouts import Checkouts
from superagent.core.errors import SuperagentError, explain
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ExternalAgent, NativeCall, with_absolute_paths

MAX_LINE_BYTES = 64 * 2**20
MAX_NESTING = 100  # In a call's arguments. Much more would overflow the stack of what handles them.
_CHUNK_BYTES = 2**20
# What a line of an unforeseen shape raises on its way to a call.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class RecordedCall(NamedTuple):
    """A tool call from a transcript, with our names for the tool and its arguments."""

    name: str
    args: JsonObject
    agent_name: str = ""  # The other agent's name for the tool.
    folder: str = ""  # Where the agent worked. Empty for the project's root.
    by_subagent: bool = False
    identity: str = ""  # The same in each copy of a transcript, where that can be told.


class OtherProject(Exception):
    """The transcript turns out to be another project's."""


class LineReader(Protocol):
    """Reads one transcript. It gets the lines in order, and may remember earlier ones."""

    def calls(self, record: JsonObject, /) -> Sequence[RecordedCall]:
        """Return the calls of one line. Raises OtherProject."""


class TranscriptFormat(Protocol):
    """A module that knows where one agent keeps its transcripts, and how to read them."""

    __name__: str
    TITLE: str

    def find_files(self, checkouts: Checkouts) -> Iterator[Path]:
        """Yield the transcripts that may be this project's."""

    def open_reader(self, path: Path, checkouts: Checkouts) -> LineReader: ...


class TranscriptFile(NamedTuple):
    format: TranscriptFormat
    path: Path
    size: int


@dataclass
class Summary:
    """What the transcripts held, and what could not be read."""

    calls: int = 0
    conversations: dict[str, int] = field(default_factory=dict)  # How many had calls, by agent.
    unreadable_lines: int = 0
    first_unreadable_line: str = ""  # As FILE:LINE.
    unreadable_files: int = 0
    first_file_problem: str = ""


@dataclass
class Reading:
    """One pass over the transcripts, a line at a time."""

    files: Sequence[TranscriptFile]
    checkouts: Checkouts
    since: float = 0
    bytes_read: int = 0
    summary: Summary = field(default_factory=Summary)

    @cached_property
    def total_bytes(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def fraction(self) -> float:
        """How much is read. A transcript may grow meanwhile."""
        return min(self.bytes_read / max(self.total_bytes, 1), 1)

    def lines(self) -> Iterator[Sequence[RecordedCall]]:
        """Yield the calls of each line. Most lines have none."""
        for file in self.files:
            start = self.bytes_read
            try:
                yield from self._read_file(file)
            except OtherProject:
                pass
            except (OSError, SuperagentError) as error:
                self._note_unreadable_file(error)
            self.bytes_read = start + file.size

    def _read_file(self, file: TranscriptFile) -> Iterator[Sequence[RecordedCall]]:
        reader = file.format.open_reader(file.path, self.checkouts)
        had_calls = False
        with file.path.open("rb") as stream:
            for number, line in enumerate(_bounded_lines(stream), start=1):
                self.bytes_read += len(line)
                try:
                    calls = self._read_line(line, reader)
                except _MALFORMED:
                    self._note_unreadable_line(file.path, number)
                    calls = ()
                if calls and not had_calls:
                    had_calls = True
                    title = file.format.TITLE
                    self.summary.conversations[title] = self.summary.conversations.get(title, 0) + 1
                yield calls

    def _read_line(self, line: bytes, reader: LineReader) -> Sequence[RecordedCall]:
        if line.isspace():
            return ()
        record = json.loads(line)
        calls = reader.calls(record)
        if calls and self._is_too_old(record):
            return ()
        for call in calls:
            _check_nesting(call.args, MAX_NESTING)
        return calls

    def _is_too_old(self, record: JsonObject) -> bool:
        if not self.since or "timestamp" not in record:
            return False
        return datetime.fromisoformat(record["timestamp"]).timestamp() < self.since

    def _note_unreadable_line(self, path: Path, number: int) -> None:
        self.summary.unreadable_lines += 1
        if not self.summary.first_unreadable_line:
            self.summary.first_unreadable_line = f"{self.checkouts.project.display(path)}:{number}"

    def _note_unreadable_file(self, error: OSError | SuperagentError) -> None:
        self.summary.unreadable_files += 1
        if self.summary.first_file_problem:
            return
        if isinstance(error, OSError):
            self.summary.first_file_problem = f"{explain(error)}."
        else:
            self.summary.first_file_problem = str(error)


def list_files(
    formats: Sequence[TranscriptFormat], checkouts: Checkouts, since: float
) -> list[TranscriptFile]:
    """List the transcripts that were written to after `since`, oldest first."""
    dated = []
    for transcript_format in formats:
        for path in transcript_format.find_files(checkouts):
            try:
                status = os.stat(path)
            except OSError:  # Opening it will fail too, and that is reported.
                dated.append((0.0, TranscriptFile(transcript_format, path, size=0)))
                continue
            if status.st_mtime >= since:
                dated.append((status.st_mtime, TranscriptFile(transcript_format, path, status.st_size)))
    dated.sort(key=lambda entry: entry[0])
    return [file for _, file in dated]


def translate(agent: ExternalAgent, payload: JsonObject, checkouts: Checkouts) -> list[NativeCall]:
    """Translate a hook payload as `ih fire` does, and move a worktree's paths to this checkout."""
    if not isinstance(payload["tool_name"], str) or not isinstance(payload["tool_input"], dict):
        raise TypeError("A call has a name and an object of arguments.")
    env = checkouts.project.env
    root = checkouts.root_of(payload["cwd"])
    calls = []
    for call in agent.calls(payload | {"hook_event_name": agent.gate_event}, env):
        absolute = with_absolute_paths(call, payload["cwd"], env)
        calls.append(checkouts.moved_here(absolute, root))
    return calls


def _check_nesting(value: object, levels: int) -> None:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return
    if not levels:
        raise ValueError("It is nested too deeply.")
    for item in value:
        _check_nesting(item, levels - 1)


def _bounded_lines(stream: BinaryIO) -> Iterator[bytes]:
    """Yield each line. One that is over the limit comes as empty, which is not JSON."""
    while True:
        line = stream.readline(MAX_LINE_BYTES + 1)
        if not line:
            return
        if len(line) <= MAX_LINE_BYTES:
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = stream.readline(_CHUNK_BYTES)
        yield b""
