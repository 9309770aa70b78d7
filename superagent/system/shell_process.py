"""A running shell line. Its stdout and stderr are one stream, as on a terminal."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from superagent.core.project import Project
from superagent.core.terminal_text import TerminalText
from superagent.system.process_sessions import end_session, has_group, is_session_alive
from superagent.system.processes import CHUNK_BYTES, KEPT_BYTES, RUNAWAY_BYTES, Child, ProcessResult
from superagent.system.watchdog import ending_with_host

# Linux refuses an argument over 128 KiB, so a longer line goes through stdin.
MAX_ARGUMENT_BYTES = 100_000
LATE_OUTPUT_SECONDS = 0.1
_POLL_SECONDS = 0.5


def start_shell(
    line: str,
    project: Project,
    env: Mapping[str, str],
    start: Callable[[Sequence[str], Mapping[str, str]], Child] | None = None,
) -> "ShellProcess":
    """Start a line, for the foreground or the background. Raises OSError or ValueError."""
    if "\0" in line:
        raise ValueError("it has a NUL character")
    script = line
    stdin = b""
    encoded = line.encode(errors="replace")
    if len(encoded) > MAX_ARGUMENT_BYTES:
        script = 'eval "$(command -p cat)"'
        stdin = encoded
    if start is None:
        start = partial(_start_plainly, project)
    child = start([project.env.bash(), "-c", "--", script], env)
    child.feed(stdin, then_close=True)
    return ShellProcess(child)


def _start_plainly(project: Project, words: Sequence[str], env: Mapping[str, str]) -> Child:
    return Child(words, project.root, env, merge_output=True)


class ShellProcess:
    """Its output is read until `release` or `stop`, so what the line left running can go on writing."""

    def __init__(self, child: Child) -> None:
        self.output = TerminalText()
        self.on_output: Callable[[], None] = lambda: None
        self.exited = child.exited
        self.overflowed: asyncio.Future[None] = asyncio.Future()  # It has written more than any limit.
        self._bytes_read = 0
        self._child = child
        self._pid = child.process.pid
        self._failure = ""
        self._output_ended = asyncio.Event()
        self._watch = ExitStack()
        self._watch.enter_context(ending_with_host(self._pid))
        asyncio.get_running_loop().add_reader(child.stdout.fileno(), self._read)

    @property
    def result(self) -> ProcessResult:
        """How the shell ended, without its output."""
        if self._failure:
            return ProcessResult(failure=self._failure)
        return ProcessResult(self._child.process.returncode)

    @property
    def holds_output(self) -> bool:
        """Whether some process can still write to the stream."""
        return not self._output_ended.is_set()

    @property
    def has_leftovers(self) -> bool:
        return self.holds_output or (has_group(self._pid) and is_session_alive(self._pid))

    async def read_late_output(self) -> None:
        """After the exit, wait a moment for a child such as `tee`, but not for a server."""
        self._drain()
        if self.holds_output:
            with suppress(TimeoutError):
                async with asyncio.timeout(LATE_OUTPUT_SECONDS):
                    await self._output_ended.wait()
            self._drain()

    async def wait_for_all(self) -> None:
        """Wait until the shell and all that it started have ended."""
        await asyncio.shield(self.exited)
        await self._output_ended.wait()
        while is_session_alive(self._pid):
            await asyncio.sleep(_POLL_SECONDS)

    async def stop(self, reason: str) -> None:
        """End the shell and all that it started. The output so far stays."""
        self._failure = self._failure or reason
        try:
            await end_session(self._pid)
            await asyncio.wait([self.exited], timeout=1)
        finally:
            self._drain()
            self.release()

    async def end_leftovers(self) -> None:
        """End what the shell left running. How the shell itself ended stays its result."""
        try:
            await end_session(self._pid)
        finally:
            self._drain()
            self.release()

    def release(self) -> None:
        self._watch.close()
        self._child.close()
        self._output_ended.set()

    def _drain(self) -> None:
        for _ in range(KEPT_BYTES // CHUNK_BYTES):
            if not self._read():
                return

    def _read(self) -> bool:
        """Read one chunk. Return False when there is none now."""
        if not self.holds_output:
            return False
        data = self._child.stdout.read(CHUNK_BYTES)
        if data is None:
            return False
        self.output.feed(data)
        self._bytes_read += len(data)
        if self._bytes_read > RUNAWAY_BYTES and not self.overflowed.done():
            self.overflowed.set_result(None)
        if not data:
            asyncio.get_running_loop().remove_reader(self._child.stdout.fileno())
            self._output_ended.set()
            return False
        self.on_output()
        return True
