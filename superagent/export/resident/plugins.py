"""What a plugin that runs inside an agent needs in order to reach the host."""

import os
from collections.abc import Sequence
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.export.resident.places import JAVASCRIPT_CLIENT, SHELL_CLIENT, SOCKET, host_folder

MAX_SOCKET_PATH_BYTES = 103  # That of macOS. Node cuts a longer path short without an error.


def plugin_client() -> str:
    """Return the source of an ES module that defines and exports `fireHooks(host, payload, options)`."""
    return JAVASCRIPT_CLIENT.read_text(encoding="utf-8")


def plugin_settings(settings_folder: Path, command: Sequence[str]) -> JsonObject:
    """Return the `host` argument of `fireHooks`. `command` is the `ih fire` command that answers cold."""
    settings: JsonObject = {
        "client": str(SHELL_CLIENT),
        "command": list(command),
        "env": {"SUPERAGENT_HOME": str(settings_folder)},
    }
    socket_path = host_folder(settings_folder) / SOCKET
    if len(os.fsencode(socket_path)) <= MAX_SOCKET_PATH_BYTES:
        settings["socket"] = str(socket_path)
    return settings
