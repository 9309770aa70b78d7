"""Kills the host when it hangs. Its clients then see it end and block, where an agent would wait and pass."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress

HANG_SECONDS = 8

# A separate process also notices a host that was stopped by a signal. It ends with its input.
_SCRIPT = """
import os, select, sys
host, seconds = int(sys.argv[1]), int(sys.argv[2])
while select.select([0], [], [], seconds)[0]:
    if not os.read(0, 512):
        sys.exit()
print("The host hung, and was killed.", flush=True)
os.kill(host, 9)
"""


class Watchdog:
    def __init__(self, seconds: int) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Watch the running event loop until this process ends."""
        self._feed()

    def _feed(self) -> None:
        asyncio.get_running_loop().call_later(self._seconds / 4, self._feed)
        with suppress(OSError):  # The next call tries again.
            if self._process is None or self._process.poll() is not None:
                self._process = _start_process(self._seconds)
            assert self._process.stdin
            self._process.stdin.write(b".")


def _start_process(seconds: int) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _SCRIPT, str(os.getpid()), str(seconds)],
        stdin=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )
    assert process.stdin
    os.set_blocking(process.stdin.fileno(), False)
    return process
