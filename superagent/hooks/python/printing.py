"""Gives each running Python hook its own stdout and stderr, and leaves the host's alone."""

import io
import sys
import threading
from contextvars import ContextVar
from typing import Any, TextIO

from superagent.system.processes import KEPT_BYTES


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < KEPT_BYTES else len(text)


_own: ContextVar[dict[str, Printed]] = ContextVar("own_streams")


class _Router:
    def __init__(self, name: str, fallback: TextIO) -> None:
        self._name, self._fallback = name, fallback

    def __getattr__(self, attribute: str) -> Any:
        if (own := _own.get({}).get(self._name)) is not None:
            return getattr(own, attribute)
        # A thread that a hook starts has no streams of its own, and must not write into our output.
        is_stray = self._name == "stdout" and threading.current_thread() is not threading.main_thread()
        return getattr(sys.stderr if is_stray else self._fallback, attribute)


def divert(stdout: Printed, stderr: Printed) -> None:
    """For the rest of the calling thread. The routers stay, as an abandoned hook may print at any time."""
    streams = {"stdout": stdout, "stderr": stderr}
    for name in streams:
        if not isinstance(current := getattr(sys, name), _Router):
            setattr(sys, name, _Router(name, current))
    _own.set(streams)
