"""One resident process that answers a line of JSON with a line of JSON."""

import asyncio
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from superagent.core.text import JsonObject, compact_json, decode, one_line
from superagent.hooks.definitions import Request
from superagent.system.processes import (
    CHUNK_BYTES,
    INTERRUPTED,
    KEPT_BYTES,
    Capture,
    Child,
    ProcessResult,
    RunOptions,
    overflow,
)

MAX_BYTES_PER_ANSWER = 32 * 2**20
EXIT_SECONDS = 1.0

_ANSWER_KEYS = frozenset(("id", "exit", "stdout", "stderr"))


@dataclass(frozen=True)
class _Call:
    id: str
    outcome: asyncio.Future[JsonObject | str]  # The answer, or why there is none.
    noise: Capture


class Worker:
    def __init__(self, child: Child) -> None:
        self.child = child
        self._is_sound = True
        self._knows_secrets = False  # It has seen an unredacted result, and may log that at any time.
        self._loop = asyncio.get_running_loop()
        self._call: _Call | None = None
        self._answered_id = ""
        self._open_line = bytearray()
        self._written = 0
        self._idle_noise = Capture(None)
        for stream in (child.stdout, child.stderr):
            self._loop.add_reader(stream.fileno(), self._read, stream)
        child.exited.add_done_callback(lambda _: self._on_exit())

    @property
    def is_usable(self) -> bool:
        # What it did since its last answer must not be held against the next call.
        self._drain(self.child.stdout)
        return self._is_sound and not self.child.stdin.closed and self.child.process.poll() is None

    async def ask(self, request: Request, watch: RunOptions) -> ProcessResult:
        """One at a time. Whatever goes wrong ends the worker."""
        started = time.perf_counter()
        self._knows_secrets = self._knows_secrets or request.is_private
        earlier, self._idle_noise = self._idle_noise.finish(), Capture(None)
        # No answer written ahead of its request can have this id.
        call = self._call = _Call(os.urandom(8).hex(), self._loop.create_future(), Capture(watch.on_stderr))
        line = compact_json(
            {"id": call.id, "kind": request.kind, "name": request.name, "input": request.input}
        )
        timer = self._loop.call_later(watch.timeout, self._fail, f"timed out after {watch.timeout:g} s")
        try:
            self.child.feed(f"{line}\n".encode(), then_close=False)
            outcome = await call.outcome
            self._drain(self.child.stderr)
        except asyncio.CancelledError:
            self._fail(INTERRUPTED)
            raise
        finally:
            timer.cancel()
            self._call = None
        noise, seconds = earlier + call.noise.finish(), time.perf_counter() - started
        if isinstance(outcome, str):
            return ProcessResult(None, "", noise, seconds, outcome)
        return _as_process(outcome, noise, seconds, watch)

    async def close(self) -> None:
        """The end of its input asks it to exit, and it gets a moment to do so."""
        if self._is_sound:
            self.child.feed(b"", then_close=True)
            try:
                await asyncio.wait([self.child.exited], timeout=EXIT_SECONDS)
            finally:
                self._fail("was stopped")

    def _read(self, stream: IO[bytes]) -> bool:
        if stream.closed:
            return False
        data = stream.read(CHUNK_BYTES)
        if data == b"":
            self._loop.remove_reader(stream.fileno())
        if not data:
            return False
        self._written += len(data)
        if self._written > MAX_BYTES_PER_ANSWER:
            self._fail(overflow(MAX_BYTES_PER_ANSWER))
        elif stream is self.child.stderr:
            self._note(data)
        else:
            self._take(data)
        return True

    def _drain(self, stream: IO[bytes]) -> None:
        for _ in range(KEPT_BYTES // CHUNK_BYTES):
            if not self._read(stream):
                break

    def _take(self, data: bytes) -> None:
        whole, newline, rest = data.rpartition(b"\n")
        if not newline:
            self._open_line += rest
            return
        block, self._open_line = bytes(self._open_line) + whole, bytearray(rest)
        for line in block.split(b"\n") if b"{" in block else [block]:
            answer = _parse(line)
            if answer is None or (self._answered_id and answer.get("id") == self._answered_id):
                self._note(line + b"\n")
            else:
                self._hear(answer, line)

    def _hear(self, answer: JsonObject, line: bytes) -> None:
        call = self._call
        if call is None or call.outcome.done() or answer.get("id") != call.id:
            self._fail(f"answered out of turn ({one_line(decode(line))}); an answer repeats its request's id")
        elif type(answer.get("exit")) is not int or not all(
            isinstance(answer.get(name, ""), str) for name in ("stdout", "stderr")
        ):
            self._fail(
                f"sent a broken answer ({one_line(decode(line))}); "
                '"exit" must be a whole number, and "stdout" and "stderr" strings'
            )
        else:
            self._answered_id, self._written = call.id, 0
            call.outcome.set_result(answer)

    def _note(self, data: bytes) -> None:
        if not self._knows_secrets:
            (self._call.noise if self._call else self._idle_noise).add(data)

    def _on_exit(self) -> None:
        self._drain(self.child.stderr)
        self._drain(self.child.stdout)
        if self._open_line:
            self._take(b"\n")
        self._fail(f"{ProcessResult(self.child.process.returncode).ending} without answering")

    def _fail(self, reason: str) -> None:
        if self._call and not self._call.outcome.done():
            self._call.outcome.set_result(reason)
        if self._is_sound:
            self._is_sound = False
            self.child.kill()
            self._drain(self.child.stderr)
            self.child.close()


def _parse(line: bytes) -> JsonObject | None:
    """None for a line that is not meant as an answer, such as a log entry or an echoed request."""
    if line.lstrip().startswith(b"{"):
        with suppress(ValueError, RecursionError):
            found: JsonObject = json.loads(decode(line))
            return found if len(_ANSWER_KEYS.intersection(found)) > 1 else None
    return None


def _as_process(answer: JsonObject, noise: str, seconds: float, watch: RunOptions) -> ProcessResult:
    out, err = Capture(watch.on_stdout), Capture(watch.on_stderr)
    for capture, name in ((out, "stdout"), (err, "stderr")):
        capture.add(answer.get(name, "").encode(errors="replace"))
    stdout, stderr = out.finish(), "\n".join(filter(None, (err.finish(), noise)))
    if out.size > watch.max_stdout:
        return ProcessResult(None, stdout, stderr, seconds, overflow(watch.max_stdout))
    return ProcessResult(answer["exit"], stdout, stderr, seconds)
