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
        """None when `until` is done first. Raises EOFError after the last line."""
        while b"\n" not in self._unread and not self._ended:
            if not await _wait_for_input(until):
                return None
            self._fill()
        if not self._unread:
            raise EOFError
        end = self._unread.find(b"\n") + 1 or len(self._unread)
        line = self._unread[:end]
        del self._unread[:end]
        return decode(line).removeprefix("\ufeff").rstrip("\r\n")

    def _fill(self) -> None:
        try:
            data = os.read(sys.stdin.fileno(), 65_536)
        except OSError:
            data = b""
        self._unread += data
        self._ended = not data


async def _wait_for_input(until: asyncio.Future[Any] | None) -> bool:
    loop = asyncio.get_running_loop()
    ready: asyncio.Future[None] = loop.create_future()
    try:
        loop.add_reader(sys.stdin, lambda: None if ready.done() else ready.set_result(None))
    except OSError:
        return True  # A file cannot be polled, and never makes a reader wait.
    try:
        await asyncio.wait([ready, until or ready], return_when=asyncio.FIRST_COMPLETED)
    finally:
        loop.remove_reader(sys.stdin)
    return ready.done()
