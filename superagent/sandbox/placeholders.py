"""Empty folders that stand where a protected path does not exist, since a mount needs something to be on.

Removing one would unmount it in every sandbox, so the last sandbox of the project to end removes them all.
Git does not list an empty folder.
"""

import fcntl
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from superagent.system.storage import make_private_folder, private_opener

_HEADER = b"version 1"


def _record_path(state_folder: Path) -> Path:
    """The header and the folders' paths, each ended by NUL. Each running sandbox has a shared lock on it."""
    return state_folder / "sandbox-placeholders"


class Placeholders:
    """Raises OSError if one cannot be made."""

    def __init__(self, state_folder: Path, paths: Iterable[str]) -> None:
        self._state_folder = state_folder
        make_private_folder(state_folder)
        self._record = open(_record_path(state_folder), "ab", buffering=0, opener=private_opener)  # noqa: SIM115
        try:
            fcntl.flock(self._record, fcntl.LOCK_SH)
            if os.fstat(self._record.fileno()).st_size == 0:
                self._record.write(_HEADER + b"\0")
            for path in paths:
                self._make(path)
        except OSError:
            self.release()
            raise

    def _make(self, path: str) -> None:
        if os.path.lexists(path):
            return
        self._make(os.path.dirname(path))
        self._record.write(os.fsencode(path) + b"\0")  # First, so that a later run can clean up after a kill.
        with suppress(FileExistsError):
            os.mkdir(path)

    def release(self) -> None:
        self._record.close()
        remove_unused_placeholders(self._state_folder)


def remove_unused_placeholders(state_folder: Path) -> None:
    with suppress(OSError), open(_record_path(state_folder), "r+b") as record:
        fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
        paths = [entry for entry in record.read().split(b"\0") if entry.startswith(b"/")]
        for path in sorted(paths, reverse=True):
            with suppress(OSError):  # Someone has put a file in it since.
                os.rmdir(path)
        record.truncate(0)
