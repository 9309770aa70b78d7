"""Lets one process at a time check and write one of the user's files.

The lock is on the file itself, so it holds for every user and every name of the file, and leaves
nothing behind. A file that does not exist yet is locked by its folder.
"""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.system import storage

_POLL_SECONDS = 0.005


@asynccontextmanager
async def edit_lock(path: Path) -> AsyncIterator[None]:
    """Hold the lock of the file at this real path, and make its folder if it has none.

    A write may replace the file and so end the lock: write once, as the last step.
    """
    deadline = time.monotonic() + storage.LOCK_WAIT_SECONDS
    with suppress(OSError):  # The write reports it.
        path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with _attempt(path) as may_go_on:
            if may_go_on:
                yield
                return
        if time.monotonic() >= deadline:
            raise SuperagentError(f"Another process holds a lock on {path}. End it, or try again.")
        await asyncio.sleep(_POLL_SECONDS)


@contextmanager
def _attempt(path: Path) -> Iterator[bool]:
    descriptor = None
    try:
        descriptor = _open_for_locking(path)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have replaced or created the file since it was opened.
        may_go_on = os.path.samestat(os.fstat(descriptor), os.stat(_what_to_lock(path)))
    except BlockingIOError:
        may_go_on = False
    except OSError:
        may_go_on = True  # The file system has no locks, or the edit will fail and say why.
    try:
        yield may_go_on
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _what_to_lock(path: Path) -> Path:
    return path if os.path.isfile(path) else path.parent


def _open_for_locking(path: Path) -> int:
    place = _what_to_lock(path)
    try:
        return os.open(place, os.O_RDWR | os.O_NONBLOCK)  # NFS locks only what is open for writing.
    except OSError:
        return os.open(place, os.O_RDONLY | os.O_NONBLOCK)
