"""Asks the running host for its status, or to stop."""

import json
import socket
import time
from contextlib import chdir
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.export.resident.places import LOG, SOCKET, host_folder
from superagent.export.resident.starting import is_locked

WAIT_SECONDS = 15  # By then the watchdog has ended a host that hangs.
_RETRY_SECONDS = 0.02


def host_status(settings_folder: Path) -> JsonObject | None:
    """Return the host's `pid`, `version`, `installation`, `seconds`, `requests`, `running` and `sessions`.

    Return None if no host is running. Raises SuperagentError if there is one that does not answer.
    """
    return _ask(settings_folder, "status")


def stop_host(settings_folder: Path) -> JsonObject | None:
    """Stop the host, and return its last status. Requests that are running are answered first."""
    return _ask(settings_folder, "stop")


def _ask(settings_folder: Path, action: str) -> JsonObject | None:
    folder = host_folder(settings_folder)
    deadline = time.monotonic() + WAIT_SECONDS
    while is_locked(settings_folder):
        try:
            return _exchange(folder, action)
        except (OSError, ValueError):  # It is starting or ending.
            time.sleep(_RETRY_SECONDS)
        if time.monotonic() > deadline:
            raise SuperagentError(
                f"The host does not answer. See {folder / LOG}, or delete {folder} to start afresh."
            )
    return None


def _exchange(folder: Path, action: str) -> JsonObject:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(WAIT_SECONDS)
        with chdir(folder):  # A socket's path may have only about 100 bytes.
            connection.connect(SOCKET)
        connection.sendall(json.dumps({"action": action}).encode() + b"\n")
        with connection.makefile("rb") as stream:
            status: JsonObject = json.loads(stream.read())
    return status
