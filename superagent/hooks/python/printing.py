"""Gives each running Python hook its own stdout and stderr, and leaves the host's alone."""

import io
import sys
import threading
from contextvars import ContextVar
from typing import Any, TextIO

from superagent.system.processes import KEPT_BYTES


class CapturedStream(io.StringIO):
    """Keeps what a hook prints, and drops what comes after the limit."""

    def write(self, text: str) -> int:
        if self.tell() >= KEPT_BYTES:
            return len(text)
        return super().write(text)


_captured: ContextVar[dict[str, CapturedStream]] = ContextVar("captured_streams")


class _StreamRouter:
    """Stands in for `sys.stdout` or `sys.stderr`, and picks the real stream by who is calling."""

    def __init__(self, name: str, host_stream: TextIO) -> None:
        self._name = name
        self._host_stream = host_stream

    def __getattr__(self, attribute: str) -> Any:
        streams = _captured.get(None)
        if streams is not None:
            return getattr(streams[self._name], attribute)
        # A thread that a hook starts has no streams of its own, and must not write into our output.
        if self._name == "stdout" and threading.current_thread() is not threading.main_thread():
            return getattr(sys.stderr, attribute)
        return getattr(self._host_stream, attribute)


def capture_output(stdout: CapturedStream, stderr: CapturedStream) -> None:
    """Send what the calling task prints from now on to these streams."""
    streams = {"stdout": stdout, "stderr": stderr}
    # The routers are never removed, as an abandoned hook may print at any time.
    for name in streams:
        current = getattr(sys, name)
        if not isinstance(current, _StreamRouter):
            setattr(sys, name, _StreamRouter(name, current))
    _captured.set(streams)
