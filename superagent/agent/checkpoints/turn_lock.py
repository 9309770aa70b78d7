"""Shows other processes that a turn is running and, after a kill, when it last was."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from superagent.system.storage import private_opener


class TurnLock:
    def __init__(self, folder: Path, checkpoint: int) -> None:
        self.checkpoint = checkpoint
        self._path = _lock_path(folder, checkpoint)
        self._file = open(self._path, "wb", opener=private_opener)  # noqa: SIM115 (held for the turn)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self.mark_alive()

    def mark_alive(self) -> None:
        now = time.time_ns()
        with suppress(OSError):
            os.utime(self._path, ns=(now, now))

    def release(self) -> None:
        self._file.close()


def time_of_death(folder: Path, checkpoint: int) -> int | None:
    """Return when the turn was last known to run, in nanoseconds, or None if it still does."""
    try:
        with open(_lock_path(folder, checkpoint), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.fstat(file.fileno()).st_mtime_ns
    except BlockingIOError:
        return None
    except FileNotFoundError:
        return 0


def remove_lock(folder: Path, checkpoint: int) -> None:
    _lock_path(folder, checkpoint).unlink(missing_ok=True)


def _lock_path(folder: Path, checkpoint: int) -> Path:
    return folder / f"turn-{checkpoint}.lock"
