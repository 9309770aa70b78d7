"""Runs a child process in its own session, with a time limit and bounded output."""

import asyncio
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from superagent.core.errors import explain
from superagent.core.frozen import frozen
from superagent.core.text import decode
from superagent.system.process_sessions import end_session
from superagent.system.watchdog import ending_with_host

KEPT_BYTES = 2**20
RUNAWAY_BYTES = 256 * 2**20
CHUNK_BYTES = 2**16
INTERRUPTED = "was interrupted"

SHELL_COULD_NOT_RUN = (126, 127)  # The exit codes for a program that is not executable, or not found.

LineListener = Callable[[str], None]


@frozen
class ProcessResult:
    exit_code: int | None = None  # None when there is a failure.
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0.0
    failure: str = ""  # Why it did not run to its own end, such as "timed out after 2 s".
    overflowed: bool = False  # The failure is that it wrote too much.
    sandbox_failed: bool = False  # The failure is that it could not be confined.
    left_open: bool = False  # Its stdout was still open and incomplete when the wait for late output ended.

    @property
    def ending(self) -> str:
        if self.failure:
            return self.failure
        code = self.exit_code or 0
        if code < 0:
            return f"was killed by signal {-code}"
        return f"exited with code {code}"


@frozen
class RunOptions:
    """The limits on a run, and the listeners that get its lines as they come."""

    timeout: float
    max_stdout: int = RUNAWAY_BYTES  # The process is ended when it writes more.
    on_stdout: LineListener | None = None
    on_stderr: LineListener | None = None
    late_seconds: float = 0.0  # How long to wait after the exit for a pipe that another process holds open.
    is_complete: Callable[[str], bool] = lambda stdout: False  # Whether that wait may end early.


class Capture:
    """Keeps the start and the end of a stream."""

    def __init__(self, listener: LineListener | None) -> None:
        self.size = 0
        self._head = bytearray()
        self._tail = bytearray()
        self._listener = listener
        self._open_line = b""

    def add(self, data: bytes) -> None:
        room = KEPT_BYTES // 2 - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -KEPT_BYTES // 2]
        if self._listener and self.size < KEPT_BYTES:
            *lines, self._open_line = (self._open_line + data).split(b"\n")
            for line in lines:
                self._listener(decode(line))
        self.size += len(data)

    def finish(self) -> str:
        if self._listener and self._open_line:
            self._listener(decode(self._open_line))
        return self.text()

    def text(self) -> str:
        if not self.size:
            return ""
        cut = self.size - len(self._head) - len(self._tail)
        if cut:
            return f"{decode(self._head)}\n[… {cut:,} bytes cut …]\n{decode(self._tail)}"
        return decode(self._head + self._tail)


@dataclass(eq=False, repr=False)
class _Pipe:
    stream: IO[bytes]
    capture: Capture
    limit: int
    has_ended: bool = False


class Child:
    """A started process with three pipes. It raises OSError or ValueError when it cannot start."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        *,
        merge_output: bool = False,
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            argv,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT if merge_output else pipe,
            bufsize=0,
            cwd=cwd,
            env=env,
            pass_fds=pass_fds,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.stdin = self.process.stdin
        self.stdout = self.process.stdout
        self.stderr = self.process.stderr or self.stdout
        for stream in (self.stdin, self.stdout, self.stderr):
            os.set_blocking(stream.fileno(), False)
        self._loop = asyncio.get_running_loop()
        self._failure = ""
        self._awaits_room = False  # Its input pipe was full, and the loop watches it.
        self._ending: asyncio.Task[None] | None = None
        self._pipe_changed = asyncio.Event()
        self.exited = self._watch_exit()

    def _watch_exit(self) -> asyncio.Future[None]:
        """Unlike asyncio's own wait, this does not wait for a background child that holds the pipes."""
        exited: asyncio.Future[None] = self._loop.create_future()

        def wait_in_thread() -> None:
            self.process.wait()
            with suppress(RuntimeError):  # The loop has closed meanwhile.
                self._loop.call_soon_threadsafe(exited.set_result, None)

        def reap() -> None:
            self._loop.remove_reader(descriptor)
            os.close(descriptor)
            self.process.wait()
            exited.set_result(None)

        try:
            descriptor = os.pidfd_open(self.process.pid)
        except (AttributeError, OSError):  # macOS, or an old kernel.
            # TODO: on macOS, watch the exit with kqueue, so that no child costs a thread.
            threading.Thread(target=wait_in_thread, daemon=True).start()
        else:
            self._loop.add_reader(descriptor, reap)
        return exited

    async def communicate(self, stdin: bytes, options: RunOptions) -> ProcessResult:
        """Send its input, and collect its output until it exits."""
        with ending_with_host(self.process.pid):
            return await self._communicate(stdin, options)

    async def _communicate(self, stdin: bytes, options: RunOptions) -> ProcessResult:
        started = time.perf_counter()
        stdout = Capture(options.on_stdout)
        stderr = Capture(options.on_stderr)
        pipes = (_Pipe(self.stdout, stdout, options.max_stdout), _Pipe(self.stderr, stderr, RUNAWAY_BYTES))
        for pipe in pipes:
            self._loop.add_reader(pipe.stream.fileno(), self._read, pipe)
        self.feed(stdin, then_close=True)
        timer = self._loop.call_later(options.timeout, self._stop, f"timed out after {options.timeout:g} s")
        try:
            await asyncio.shield(self.exited)
            for pipe in pipes:
                self._drain(pipe)
            timer.cancel()
            left_open = await self._wait_for_late_output(*pipes, options)
            if self._ending:
                await self._ending
        except asyncio.CancelledError:
            await end_session(self.process.pid)
            raise
        finally:
            timer.cancel()
            self.close()
        return ProcessResult(
            exit_code=None if self._failure else self.process.returncode,
            stdout=stdout.finish(),
            stderr=stderr.finish(),
            seconds=time.perf_counter() - started,
            failure=self._failure,
            overflowed=any(pipe.capture.size > pipe.limit for pipe in pipes),
            left_open=left_open,
        )

    async def _wait_for_late_output(self, stdout: _Pipe, stderr: _Pipe, options: RunOptions) -> bool:
        """Wait for what a child such as `tee` has yet to pass on. Return whether stdout may lack some."""

        def awaits_stdout() -> bool:
            return not stdout.has_ended and not options.is_complete(stdout.capture.text())

        def awaits_stderr() -> bool:
            return not stderr.has_ended and self.process.returncode != 0  # It holds the reason.

        if not options.late_seconds or (stdout.has_ended and stderr.has_ended):
            return False
        with suppress(TimeoutError):
            async with asyncio.timeout(options.late_seconds):
                while not self._failure and (awaits_stdout() or awaits_stderr()):
                    self._pipe_changed.clear()
                    await self._pipe_changed.wait()
        # On a busy machine the time may have passed while this process was not running.
        self._drain(stdout)
        self._drain(stderr)
        return not self._failure and self.process.returncode == 0 and awaits_stdout()

    def _read(self, pipe: _Pipe) -> bool:
        """Read one chunk. Return False when there is none now."""
        data = pipe.stream.read(CHUNK_BYTES)
        if data is None:
            return False
        self._pipe_changed.set()
        if not data:
            pipe.has_ended = True
            self._loop.remove_reader(pipe.stream.fileno())
            return False
        pipe.capture.add(data)
        if pipe.capture.size > pipe.limit:
            self._stop(overflow(pipe.limit))
        return True

    def _drain(self, pipe: _Pipe) -> None:
        """Read what the pipe still holds, but not all that a background child may go on to write."""
        for _ in range(KEPT_BYTES // CHUNK_BYTES):
            if not self._read(pipe):
                return

    def _stop(self, reason: str) -> None:
        if not self._failure:
            self._failure = reason
            self._ending = self._loop.create_task(end_session(self.process.pid))

    def feed(self, data: bytes | memoryview, then_close: bool) -> None:
        """Write to its input without blocking."""
        descriptor = self.stdin.fileno()
        data = memoryview(data)
        try:
            written = os.write(descriptor, data)
            data = data[written:]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # A hook need not read its input.
            data = data[:0]
        if data:
            self._awaits_room = True
            self._loop.add_writer(descriptor, self.feed, data, then_close)
        elif then_close:
            self._close(self.stdin)
        elif self._awaits_room:
            self._awaits_room = False
            self._loop.remove_writer(descriptor)

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signal the whole process group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def close(self) -> None:
        for stream in (self.stdin, self.stdout, self.stderr):
            self._close(stream)

    def _close(self, stream: IO[bytes]) -> None:
        if not stream.closed:
            self._loop.remove_reader(stream.fileno())
            self._loop.remove_writer(stream.fileno())
            stream.close()


async def run_process(
    argv: Sequence[str],
    cwd: Path,
    options: RunOptions,
    *,
    env: Mapping[str, str],
    stdin: bytes = b"",
) -> ProcessResult:
    """Every way of going wrong is in the result; only cancellation raises."""
    try:
        child = Child(argv, cwd, env)
    except (OSError, ValueError) as error:
        return not_started(error)
    return await child.communicate(stdin, options)


def not_started(error: OSError | ValueError) -> ProcessResult:
    cause = explain(error) if isinstance(error, OSError) else str(error)
    return ProcessResult(failure=f"did not start ({cause})")


def overflow(limit: int) -> str:
    return f"wrote more than the limit of {limit >> 20} MiB"
