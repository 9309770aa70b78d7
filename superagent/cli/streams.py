"""Moves our stdin and stdout to descriptors that no child inherits.

A Python hook runs in this process, so a program that it starts would read our input and write into our reply.
"""

import fcntl
import os
import sys
from typing import TextIO

_STDIN = 0
_STDOUT = 1
_STDERR = 2


def take_stdout() -> TextIO:
    """Return the real stdout. Whatever else is written to the usual one goes to stderr from now on."""
    real_stdout = os.fdopen(_duplicate(_STDOUT), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
    sys.stdout.flush()
    if sys.stderr:
        os.dup2(_STDERR, _STDOUT)
    else:
        redirect_to_null(_STDOUT)
    return real_stdout


def hide_stdin() -> None:
    """Give children an empty stdin. `sys.stdin` still reads the real one."""
    if sys.stdin:
        sys.stdin = os.fdopen(_duplicate(_STDIN), encoding=sys.stdin.encoding, errors=sys.stdin.errors)
        redirect_to_null(_STDIN)


def hide_streams() -> None:
    """Hide both streams from children. `sys.stdin` and `sys.stdout` are still the real ones."""
    if sys.stdout:
        sys.stdout = take_stdout()
    hide_stdin()


def redirect_to_null(descriptor: int) -> None:
    with open(os.devnull, "r+b", buffering=0) as null:
        os.dup2(null.fileno(), descriptor)


def _duplicate(descriptor: int) -> int:
    # The copy must not take the number of a standard stream that is closed.
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _STDERR + 1)
