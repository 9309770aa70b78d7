"""Where the host keeps its files, and where its clients are."""

from pathlib import Path

SWITCH_VARIABLE = "SUPERAGENT_HOST"
START_VARIABLE = "SUPERAGENT_START_HOST"  # A client sets it for the cold run when it finds no host.

SHELL_CLIENT = Path(__file__).with_name("client.sh")
JAVASCRIPT_CLIENT = Path(__file__).with_name("client.mjs")

# The names in the host's folder. client.sh knows the last.
LOCK = "lock"
LOG = "log"
SOCKET = "socket"
SLOTS = "slots"


def host_folder(settings_folder: Path) -> Path:
    """Return the folder that holds every way to reach the host.

    Whoever can open it can run hooks outside any sandbox, so a sandbox must hide it.
    """
    return settings_folder / "host"
