"""Ends a child that leads its own session, with everything that it started."""

import asyncio
import os
import signal
from contextlib import suppress

GRACE_SECONDS = 2
_POLL_SECONDS = 0.02


async def end_session(leader: int) -> None:
    """Send SIGTERM, so that programs can remove their lock files, and after a short wait SIGKILL."""
    try:
        signal_session(leader, signal.SIGTERM)
        signal_session(leader, signal.SIGCONT)  # A stopped process handles no signal.
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                while is_session_alive(leader):
                    await asyncio.sleep(_POLL_SECONDS)
    finally:
        signal_session(leader, signal.SIGKILL)


def signal_session(leader: int, number: int) -> None:
    """Signal each process once. `timeout` and shells with job control start groups of their own."""
    for group in {leader, *(_living_groups(leader) or ())}:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def is_session_alive(leader: int) -> bool:
    groups = _living_groups(leader)
    if groups is None:
        return has_group(leader)
    return bool(groups)


def has_group(leader: int) -> bool:
    """A quick test, which misses other groups of the session and counts zombies."""
    try:
        os.killpg(leader, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _living_groups(leader: int) -> set[int] | None:
    """Return the session's process groups. Only Linux lists them cheaply, so elsewhere it is None."""
    if not os.path.exists("/proc/self/stat"):
        return None
    groups = set()
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, ValueError):
            if os.getsid(int(name)) != leader:
                continue
            with open(f"/proc/{name}/stat", "rb") as file:
                state, _parent, group, session = file.read().rpartition(b")")[2].split()[:4]
            # A process that was reaped just now shows -1 for its group and its session.
            if state != b"Z" and int(session) == leader:
                groups.add(int(group))
    return groups
