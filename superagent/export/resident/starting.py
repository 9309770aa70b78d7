"""Starts the host. The lock in its folder is held for as long as one is starting or running."""

import fcntl
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from superagent.export.resident.places import LOCK, LOG, host_folder
from superagent.system.storage import make_private_folder, private_opener

_HOST_MODULE = "superagent.cli.host_process"
# Each request brings its own variables, so the host keeps only those that Python needs in order to run.
_KEPT_VARIABLE = re.compile(r"PYTHON|LANG|LC_|LD_|DYLD_|SUPERAGENT_HOST_|(?:HOME|PATH|TMPDIR|TZ)$")


def start_host(settings_folder: Path, env: Mapping[str, str]) -> None:
    """Start a host in the background, unless there is one. Raises OSError."""
    folder = host_folder(settings_folder)
    make_private_folder(folder)
    if folder.stat().st_uid != os.geteuid():
        return  # As under sudo. This host would run another user's hooks with our rights.
    folder.chmod(0o700)
    with open(folder / LOCK, "ab", opener=private_opener) as lock:
        if not _try_lock(lock.fileno()):
            return
        with open(folder / LOG, "wb", opener=private_opener) as log:
            subprocess.Popen(
                [sys.executable, "-P", "-m", _HOST_MODULE, str(settings_folder), str(lock.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={name: value for name, value in env.items() if _KEPT_VARIABLE.match(name)},
                pass_fds=[lock.fileno()],
                start_new_session=True,  # An agent may end our process group once we exit.
            )


def is_locked(settings_folder: Path) -> bool:
    """Tell whether a host is starting or running."""
    try:
        with open(host_folder(settings_folder) / LOCK, "rb") as lock:
            return not _try_lock(lock.fileno())
    except (FileNotFoundError, NotADirectoryError):
        return False


def _try_lock(descriptor: int) -> bool:
    # Unlike filelock's, this lock can be handed to the child, so that no second host starts meanwhile.
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
