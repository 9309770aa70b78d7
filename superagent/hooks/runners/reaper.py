"""Ends standbys and workers when the host goes, even by `kill -9`, and even if they hang."""

import asyncio
from contextlib import suppress

from superagent.system.processes import Child
from superagent.system.watchdog import Watchdog

EXIT_SECONDS = 2


class Reaper:
    """Makes sure that no adopted process outlives the host."""

    def __init__(self) -> None:
        self._children: set[Child] = set()
        self._watchdog: Watchdog | None = None

    def adopt(self, child: Child) -> None:
        """Watch the child. If that is not possible, kill it and raise OSError."""
        self._children.add(child)
        child.exited.add_done_callback(lambda _: self._forget(child))
        try:
            if self._watchdog is None or not self._watchdog.is_running:
                self._stop_watchdog()
                self._watchdog = Watchdog("superagent-reaper")
            self._watchdog.watch(self._pids())
        except OSError:
            child.kill()
            child.close()
            raise

    async def close(self) -> None:
        """Kill the children that are left, and wait a moment for them to exit."""
        exits = [child.exited for child in self._children]
        for child in self._children:
            child.kill()
        try:
            if exits:
                await asyncio.wait(exits, timeout=EXIT_SECONDS)
        finally:
            self._stop_watchdog()

    def _pids(self) -> list[int]:
        return [child.process.pid for child in self._children]

    def _forget(self, child: Child) -> None:
        self._children.discard(child)
        if self._watchdog:
            with suppress(OSError):
                self._watchdog.watch(self._pids())

    def _stop_watchdog(self) -> None:
        watchdog = self._watchdog
        self._watchdog = None
        if watchdog:
            watchdog.stop()
