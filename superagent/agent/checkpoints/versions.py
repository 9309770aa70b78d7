"""A version is what one path held at one moment, as a short string. These strings are stored.

It is empty for nothing, `MODE DIGEST` for a file or symlink, `MODE ` for a folder, and `?REASON` for
something whose content was not kept.
"""

import hashlib
import os
import stat
from collections.abc import Callable
from typing import NamedTuple

MAX_FILE_BYTES = 32 * 2**20

ABSENT = ""
IGNORED = "?ignored"
DENIED = "?under a deny rule"
TOO_LARGE = "?too large"
OVER_THE_CAP = "?past the size cap"
UNREADABLE = "?unreadable"
SPECIAL = "?not a regular file"
NOT_SEEN = "?not covered"
EDITED_BY_USER = "?edited by the user"

KeepContent = Callable[[str, bytes], None]  # Gets a digest and the content that it stands for.


class Change(NamedTuple):
    path: str  # Relative to the project's root, or absolute outside it.
    before: str
    after: str


def is_known(version: str) -> bool:
    return not version.startswith("?")


def mode_of(version: str) -> int:
    if version == ABSENT or not is_known(version):
        return 0
    return int(version.partition(" ")[0], 8)


def digest_of(version: str) -> str:
    if not is_known(version):
        return ""
    return version.partition(" ")[2]


def is_folder(version: str) -> bool:
    return stat.S_ISDIR(mode_of(version))


def read_version(path: str, keep: KeepContent | None = None) -> str:
    """Return what the path holds now. A symlink is never followed."""
    try:
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            return f"{status.st_mode:o} "
        if stat.S_ISLNK(status.st_mode):
            data = os.fsencode(os.readlink(path))
        elif not stat.S_ISREG(status.st_mode):
            return SPECIAL
        elif status.st_size > MAX_FILE_BYTES:
            return TOO_LARGE
        else:
            with open(path, "rb", buffering=0, opener=_open_the_file_itself) as file:
                data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return UNREADABLE
    digest = hashlib.sha256(data).hexdigest()[:32]
    if keep:
        keep(digest, data)
    return f"{status.st_mode:o} {digest}"


def _open_the_file_itself(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
