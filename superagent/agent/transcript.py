"""A conversation's file: JSON lines under one writer's lock, only ever added to."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.system.storage import check_version, make_private_folder

VERSION = 1
_HEADER = b'{"version":%d}\n' % VERSION


class Transcript:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.exists = False
        self._descriptor: int | None = None
        self._size = 0
        self._unwritten = bytearray()

    def claim(self) -> bool:
        """Become the writer of an existing file, unless another has it or it is read-only."""
        try:
            self._open(extra_flags=0)
        except OSError:
            return False
        return True

    def resume_at(self, size: int) -> None:
        """Go on writing at this offset. What lies beyond it is a torn line, which the next write replaces."""
        self._size = size

    def write(self, lines: bytes) -> None:
        """Append the lines. What cannot be written now is kept, and goes first next time."""
        self._unwritten += lines
        try:
            self._flush()
        except OSError as error:
            raise SuperagentError(
                f"The conversation could not be saved to {self.path} ({error.strerror}). "
                "Free some space or fix that folder; what is unsaved is then written with the next message."
            ) from None

    def close(self) -> None:
        if self._unwritten:
            with suppress(OSError):
                self._flush()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _open(self, extra_flags: int) -> int:
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | extra_flags, 0o600)
        try:
            # The kernel lets go when the process ends, however it ends.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:
            pass  # Some network file systems have no locks.
        self._descriptor = descriptor
        self.exists = True
        return descriptor

    def _flush(self) -> None:
        descriptor = self._descriptor
        if descriptor is None:
            if self.exists:
                raise OSError(0, "it is closed")
            make_private_folder(self.path.parent)
            descriptor = self._open(os.O_CREAT | os.O_EXCL)
        if os.fstat(descriptor).st_size > self._size:
            os.ftruncate(descriptor, self._size)

        data = bytes(self._unwritten)
        if self._size == 0:
            data = _HEADER + data
        written = 0
        while written < len(data):
            written += os.write(descriptor, data[written:])
        self._size += written
        self._unwritten.clear()


def parse_record(line: bytes, path: Path) -> JsonObject:
    """Read one line. A damaged line gives an empty record, and a newer version raises ConfigError."""
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    if not isinstance(record, dict):
        return {}
    if "version" in record:
        check_version(record, VERSION, path)
    return record
