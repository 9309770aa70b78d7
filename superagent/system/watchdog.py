"""Ends child processes when the host goes, even by `kill -9`, and even if they hang."""

import os
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

# The script waits for the end of its input, which comes when the host exits. It then reads the list of
# children from its stdout, a nameless file. A file, unlike a pipe, can change without waking it.
# Each child leads a session, in which `timeout` and the like start groups of their own. Linux lists those.
_SCRIPT = """
read -r _; read -r leaders <&1; [ -n "$leaders" ] || exit
for leader in $leaders; do kill -s KILL -- "-$leader"; done
for process in /proc/[0-9]*; do
    read -r fields < "$process/stat" || continue
    set -- ${fields##*) }
    case " $leaders " in *" $4 "*) kill -s KILL "${process#/proc/}";; esac
done
"""


class Watchdog:
    """A shell that kills the listed children, with all that they started, when the host is gone."""

    def __init__(self, name: str) -> None:
        self._list_file = _nameless_file()
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, name],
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

    def watch(self, pids: Iterable[int]) -> None:
        """Replace the list. The shell reads one line, so the rest of a longer list does no harm."""
        line = " ".join(map(str, pids))
        os.pwrite(self._list_file.fileno(), f"{line}\n".encode(), 0)

    def stop(self) -> None:
        with self._shell, self._list_file:
            self._shell.kill()


def _nameless_file() -> IO[bytes]:
    with suppress(AttributeError, OSError):  # Only Linux has this, which also works on a full disk.
        return open(os.memfd_create("children"), "r+b", buffering=0)
    from tempfile import TemporaryFile

    return TemporaryFile(buffering=0)


class _RunningChildren:
    """The children that this process is waiting for. One watchdog serves them all."""

    def __init__(self) -> None:
        self._pids: set[int] = set()
        self._watchdog: Watchdog | None = None
        self._lock = threading.Lock()

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        """End the child if the host dies inside this block. What it leaves behind afterwards may stay."""
        with self._lock:
            self._pids.add(pid)
            self._update()
        try:
            yield
        finally:
            with self._lock:
                self._pids.discard(pid)
                self._update()

    def _update(self) -> None:
        # A gate must still decide when no further process or file can be had.
        with suppress(OSError):
            if self._watchdog and not self._watchdog.is_running:
                self._watchdog.stop()
                self._watchdog = None
            if self._watchdog is None:
                self._watchdog = Watchdog("superagent-watchdog")
            self._watchdog.watch(self._pids)


ending_with_host = _RunningChildren().watching
