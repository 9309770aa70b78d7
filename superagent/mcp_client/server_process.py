"""A running stdio server: lines in, lines out, and the end of its stderr for when it fails."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack

from superagent.core.text import decode
from superagent.system.process_sessions import end_session
from superagent.system.processes import CHUNK_BYTES, Child, ProcessResult, overflow
from superagent.system.watchdog import ending_with_host

MAX_MESSAGE_BYTES = 32 * 2**20
KEPT_LOG_BYTES = 2_000
EXIT_SECONDS = 0.5


class ServerProcess:
    def __init__(self, child: Child) -> None:
        self.exited = child.exited
        self._child = child
        self._log = b""
        self._failure = ""
        self._stdin: asyncio.WriteTransport | None = None
        self._stdout: asyncio.ReadTransport | None = None
        self._reader = asyncio.StreamReader(limit=MAX_MESSAGE_BYTES)
        self._watch = ExitStack()
        self._watch.enter_context(ending_with_host(child.process.pid))
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(child.stderr.fileno(), self._read_stderr)

    async def connect(self) -> None:
        protocol = asyncio.StreamReaderProtocol(self._reader)
        self._stdout, _ = await self._loop.connect_read_pipe(lambda: protocol, self._child.stdout)
        self._stdin, _ = await self._loop.connect_write_pipe(asyncio.Protocol, self._child.stdin)

    @property
    def ending(self) -> str:
        """How it ended, or "" while it runs."""
        if self._failure or not self.exited.done():
            return self._failure
        return ProcessResult(self._child.process.returncode).ending

    @property
    def recent_log(self) -> str:
        self._read_stderr()
        return decode(self._log).strip()

    def log(self, data: bytes) -> None:
        self._log = (self._log + data)[-KEPT_LOG_BYTES:]

    def send(self, line: str) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(f"{line}\n".encode())

    async def lines(self) -> AsyncIterator[bytes]:
        try:
            async for line in self._reader:
                yield line
        except ValueError:
            self._failure = f"{overflow(MAX_MESSAGE_BYTES)} in one message"
            self._child.kill()

    async def stop(self) -> None:
        """Close its input, which asks it to exit. Then end it, with all that it started."""
        try:
            if self._stdin and not self._stdin.is_closing():
                self._stdin.abort()
            await asyncio.wait([self.exited], timeout=EXIT_SECONDS)
        finally:
            await end_session(self._child.process.pid)
            if self._stdout:
                self._stdout.close()
            await asyncio.sleep(0)  # The transports close their pipes in a callback.
            self._watch.close()
            self._child.close()

    def _read_stderr(self) -> None:
        stream = self._child.stderr
        if stream.closed:
            return
        data = stream.read(CHUNK_BYTES)
        if data:
            self.log(data)
        elif data is not None:
            self._loop.remove_reader(stream.fileno())
