"""Reads whole lines from standard input without blocking the event loop."""

import asyncio
import os
import sys
from typing import Any

from superagent.core.text import decode


class LineReader:
    def __init__(self) -> None:
        self._unread = bytearray()
        self._ended = sys.stdin is None

    async def read(self, until: asyncio.Future[Any] | None = None) -> str | None:
        """Return the next line, or None if `until` is done first. Raise EOFError after the last line."""
        while b"\n" not in self._unread and not self._ended:
            if not await _wait_for_input(until):
                return None
            self._fill()
        if not self._unread:
            raise EOFError
        end = self._unread.find(b"\n")
        if end == -1:  # The last line need not end with a line break.
            end = len(self._unread)
        line = self._unread[:end]
        del self._unread[: end + 1]
        return decode(line).removeprefix("\ufeff").rstrip("\r\n")

    def _fill(self) -> None:
        try:
            data = os.read(sys.stdin.fileno(), 65_536)
        except OSError:
            data = b""
        self._unread += data
        self._ended = not data


async def _wait_for_input(until: asyncio.Future[Any] | None) -> bool:
    """Wait until standard input can be read. Return False if `until` is done first."""
    loop = asyncio.get_running_loop()
    ready: asyncio.Future[None] = loop.create_future()

    def on_readable() -> None:
        if not ready.done():
            ready.set_result(None)

    try:
        loop.add_reader(sys.stdin, on_readable)
    except OSError:
        return True  # A file cannot be polled, and never makes a reader wait.
    futures = [ready]
    if until is not None:
        futures.append(until)
    try:
        await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
    finally:
        loop.remove_reader(sys.stdin)
    return ready.done()
