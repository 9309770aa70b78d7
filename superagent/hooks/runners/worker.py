"""One resident process that answers a line of JSON with a line of JSON."""

import asyncio
import json
import re
import time
from contextlib import suppress
from itertools import islice
from typing import IO

from superagent.core.secrets import Secrets
from superagent.core.text import JsonObject, decode, one_line
from superagent.hooks.runners.worker_call import RESPONSE_KEYS, WorkerCall
from superagent.system.processes import (
    CHUNK_BYTES,
    INTERRUPTED,
    KEPT_BYTES,
    Capture,
    Child,
    ProcessResult,
    overflow,
)

MAX_BYTES_PER_ANSWER = 32 * 2**20
EXIT_SECONDS = 1.0

_MAX_BRACES_TRIED = 20


class Worker:
    """Sends one request at a time to a process. Whatever goes wrong ends the process."""

    def __init__(self, child: Child, secrets: Secrets) -> None:
        self.child = child
        self._secrets = secrets
        self._is_stopped = False
        self._knows_secrets = False  # It has seen an unredacted result, and may log that at any time.
        self._loop = asyncio.get_running_loop()
        self._call: WorkerCall | None = None
        self._last_answered_id = ""
        self._partial_line = bytearray()
        self._bytes_since_response = 0
        self._idle_log = Capture(None)
        for stream in (child.stdout, child.stderr):
            self._loop.add_reader(stream.fileno(), self._read, stream)
        child.exited.add_done_callback(lambda _: self._on_exit())

    def is_usable(self) -> bool:
        """Tell whether it can take another request."""
        # What it did since its last response must not be held against the next call.
        self._drain(self.child.stdout)
        return not self._is_stopped and not self.child.stdin.closed and self.child.process.poll() is None

    async def ask(self, call: WorkerCall) -> None:
        """Send the call's request, and wait until the call has its outcome."""
        started = time.perf_counter()
        if call.request.is_private:
            self._knows_secrets = True
        call.earlier_log = self._idle_log.text()
        if call.earlier_log:
            self._idle_log = Capture(None)

        self._call = call
        timeout = call.options.timeout
        timer = self._loop.call_later(timeout, self._stop, f"timed out after {timeout:g} s")
        try:
            self.child.feed(call.line, then_close=False)
            await call.outcome
            self._drain(self.child.stderr)
        except asyncio.CancelledError:
            self._stop(INTERRUPTED)
            raise
        finally:
            timer.cancel()
            self._call = None
        call.seconds = time.perf_counter() - started

    def interrupt(self, call: WorkerCall) -> None:
        """End the process if it is working on this call."""
        if self._call is call:
            self._stop(INTERRUPTED)

    async def close(self) -> None:
        """Close its input, which asks it to exit, and kill it if it has not done so after a moment."""
        if self._is_stopped:
            return
        self.child.feed(b"", then_close=True)
        try:
            await asyncio.wait([self.child.exited], timeout=EXIT_SECONDS)
        finally:
            self._stop("was stopped")

    def _read(self, stream: IO[bytes]) -> bool:
        """Handle one chunk of output. Return False if there was none."""
        if stream.closed:
            return False
        data: bytes | None = stream.read(CHUNK_BYTES)
        if data is None:  # Nothing has arrived yet.
            return False
        if not data:
            self._loop.remove_reader(stream.fileno())
            return False

        self._bytes_since_response += len(data)
        if self._bytes_since_response > MAX_BYTES_PER_ANSWER:
            self._stop(overflow(MAX_BYTES_PER_ANSWER))
        elif stream is self.child.stderr:
            self._log(data)
        else:
            self._on_stdout(data)
        return True

    def _drain(self, stream: IO[bytes]) -> None:
        """Handle the output that has arrived, up to a limit, since the worker may never stop writing."""
        for _ in range(KEPT_BYTES // CHUNK_BYTES):
            if not self._read(stream):
                break

    def _on_stdout(self, data: bytes) -> None:
        complete, newline, rest = data.rpartition(b"\n")
        if not newline:
            self._partial_line += data
            return
        lines = bytes(self._partial_line) + complete
        self._partial_line = bytearray(rest)
        if b"{" not in lines:  # No response is among them, so a flood need not be split.
            self._log(lines + b"\n")
            return
        for line in lines.split(b"\n"):
            message = self._parse(line)
            if self._is_response(message) and not self._is_repeat(message):
                self._on_response(message, line)
                continue
            self._log(line + b"\n")
            if self._call and _is_bare_verdict(message):
                self._call.bare_verdicts.append(message)

    def _parse(self, line: bytes) -> JsonObject:
        """Return the line's object, or an empty one. Other text may stand around the awaited response."""
        text = decode(line).strip()
        if text.startswith("{"):
            with suppress(ValueError, RecursionError):
                return dict(json.loads(text))
        if self._call is None or self._call.id not in text:
            return {}
        for brace in islice(re.finditer("{", text), _MAX_BRACES_TRIED):
            with suppress(ValueError, RecursionError):
                message: JsonObject = json.JSONDecoder().raw_decode(text, brace.start())[0]
                if message.get("id") == self._call.id and "exit" in message:
                    return message
        return {}

    def _is_response(self, message: JsonObject) -> bool:
        """Tell a response, even a broken one, from a log entry or an echoed request."""
        if len(RESPONSE_KEYS.intersection(message)) >= 2:
            return True
        if self._call is None or message.get("id") != self._call.id:
            return False
        return _is_bare_verdict({key: value for key, value in message.items() if key != "id"})

    def _is_repeat(self, response: JsonObject) -> bool:
        return bool(self._last_answered_id) and response.get("id") == self._last_answered_id

    def _on_response(self, response: JsonObject, line: bytes) -> None:
        call = self._call
        if call is None or call.outcome.done() or response.get("id") != call.id:
            self._stop(f"answered out of turn{self._quote(line)}; an answer repeats its request's id")
        elif not _is_well_formed(response):
            self._stop(
                f"sent a broken answer{self._quote(line)}; "
                '"exit" must be a whole number, and "stdout" and "stderr" strings'
            )
        else:
            self._last_answered_id = call.id
            self._bytes_since_response = 0
            call.outcome.set_result(response)

    def _quote(self, line: bytes) -> str:
        if self._knows_secrets:
            return ""
        # Masking comes before cutting, which could leave half a secret.
        return f" ({one_line(self._secrets.mask(decode(line)))})"

    def _log(self, data: bytes) -> None:
        if self._knows_secrets:
            return
        if self._call:
            self._call.log.add(data)
        else:
            self._idle_log.add(data)

    def _on_exit(self) -> None:
        self._drain(self.child.stderr)
        self._drain(self.child.stdout)
        if self._partial_line:
            self._on_stdout(b"\n")
        ending = ProcessResult(self.child.process.returncode).ending
        self._stop(f"{ending} without answering")

    def _stop(self, reason: str) -> None:
        """Kill the process. A call that is still waiting fails with this reason."""
        if self._call and not self._call.outcome.done():
            self._call.outcome.set_result(reason)
        if not self._is_stopped:
            self._is_stopped = True
            self.child.kill()
            self._drain(self.child.stderr)
            self.child.close()


def _is_bare_verdict(message: JsonObject) -> bool:
    from superagent.hooks.verdict_forms import SPECIFIC, objection_in

    return message.keys() <= {"decision", "reason", SPECIFIC} and objection_in(message) is not None


def _is_well_formed(response: JsonObject) -> bool:
    return (
        type(response.get("exit")) is int  # Not `isinstance`, which would accept true and false.
        and isinstance(response.get("stdout", ""), str)
        and isinstance(response.get("stderr", ""), str)
    )
