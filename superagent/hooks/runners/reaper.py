"""Ends standbys and workers when the host goes, even by `kill -9`, and even if they hang."""

import asyncio
import os
import subprocess
from contextlib import suppress
from typing import IO

from superagent.system.processes import Child

EXIT_SECONDS = 2

# Its input ends when the host does. The list is in a nameless file, given as its output, so that
# a change to the list wakes nobody.
_SCRIPT = 'read -r _; read -r groups <&1; for group in $groups; do kill -s KILL -- "-$group"; done'


class Reaper:
    def __init__(self) -> None:
        self._children: set[Child] = set()
        self._shell: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None

    def adopt(self, child: Child) -> None:
        """Raises OSError, with the child ended, when it cannot be watched."""
        self._children.add(child)
        child.exited.add_done_callback(lambda _: self._forget(child))
        try:
            if self._shell is None or self._shell[0].poll() is not None:
                self._end_shell()
                self._shell = _start_shell()
            self._publish()
        except OSError:
            child.kill()
            child.close()
            raise

    async def close(self) -> None:
        exits = [child.exited for child in self._children]
        for child in self._children:
            child.kill()
        try:
            if exits:
                await asyncio.wait(exits, timeout=EXIT_SECONDS)
        finally:
            self._end_shell()

    def _forget(self, child: Child) -> None:
        self._children.discard(child)
        with suppress(OSError):
            self._publish()

    def _publish(self) -> None:
        if self._shell:
            groups = " ".join(str(child.process.pid) for child in self._children)
            os.pwrite(self._shell[1].fileno(), f"{groups}\n".encode(), 0)

    def _end_shell(self) -> None:
        if self._shell:
            (shell, listing), self._shell = self._shell, None
            with shell, listing:
                shell.kill()


def _start_shell() -> tuple[subprocess.Popen[bytes], IO[bytes]]:
    from tempfile import TemporaryFile

    listing = TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the shell)
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "superagent-reaper"],
        stdin=subprocess.PIPE,
        stdout=listing,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,
    )
    return shell, listing
