"""Moves our stdin and stdout to descriptors that no child inherits.

A Python hook runs in this process, so a program that it starts would read our input and write into our reply.
"""

import fcntl
import os
import sys
from typing import TextIO

_FIRST_FREE = 3


def take_stdout() -> TextIO:
    """Gives the real stdout. What else is written to the usual one goes to stderr from now on."""
    own = os.fdopen(_duplicate(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
    sys.stdout.flush()
    if sys.stderr:
        os.dup2(2, 1)
    else:
        point_nowhere(1)
    return own


def hide_stdin() -> None:
    """`sys.stdin` still reads the real one."""
    if sys.stdin:
        sys.stdin = os.fdopen(_duplicate(0), encoding=sys.stdin.encoding, errors=sys.stdin.errors)
        point_nowhere(0)


def hide_streams() -> None:
    """For a run that shows its result through a console."""
    if sys.stdout:
        sys.stdout = take_stdout()
    hide_stdin()


def point_nowhere(descriptor: int) -> None:
    with open(os.devnull, "r+b", buffering=0) as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def _duplicate(descriptor: int) -> int:
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_FREE)
