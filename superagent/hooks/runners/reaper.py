"""Ends standbys and workers when the host goes, even by `kill -9`, and even if they hang."""

import asyncio
import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from superagent.system.processes import Child

EXIT_SECONDS = 2

# The script waits for the end of its input, which comes when the host exits. It then reads the list of
# process groups from its stdout, a nameless file. A file, unlike a pipe, can change without waking it.
_SCRIPT = 'read -r _; read -r groups <&1; for group in $groups; do kill -s KILL -- "-$group"; done'


class _Watchdog:
    """A shell that kills the listed process groups when the host is gone."""

    def __init__(self) -> None:
        from tempfile import TemporaryFile

        self._list_file = TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the shell)
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "superagent-reaper"],
            stdin=subprocess.PIPE,
            stdout=self._list_file,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )

    @property
    def is_running(self) -> bool:
        return self._shell.poll() is None

    def watch(self, children: Iterable[Child]) -> None:
        """Replace the list. The shell reads one line, so the rest of a longer list does no harm."""
        groups = " ".join(str(child.process.pid) for child in children)
        os.pwrite(self._list_file.fileno(), f"{groups}\n".encode(), 0)

    def stop(self) -> None:
        with self._shell, self._list_file:
            self._shell.kill()


class Reaper:
    """Makes sure that no adopted process outlives the host."""

    def __init__(self) -> None:
        self._children: set[Child] = set()
        self._watchdog: _Watchdog | None = None

    def adopt(self, child: Child) -> None:
        """Watch the child. If that is not possible, kill it and raise OSError."""
        self._children.add(child)
        child.exited.add_done_callback(lambda _: self._forget(child))
        try:
            if self._watchdog is None or not self._watchdog.is_running:
                self._stop_watchdog()
                self._watchdog = _Watchdog()
            self._watchdog.watch(self._children)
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

    def _forget(self, child: Child) -> None:
        self._children.discard(child)
        if self._watchdog:
            with suppress(OSError):
                self._watchdog.watch(self._children)

    def _stop_watchdog(self) -> None:
        watchdog = self._watchdog
        self._watchdog = None
        if watchdog:
            watchdog.stop()
