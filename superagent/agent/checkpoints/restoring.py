"""Takes files from one version to another, and only if they still are the version that is expected."""

import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from superagent.agent.checkpoints.store import Store
from superagent.agent.checkpoints.versions import (
    ABSENT,
    DENIED,
    EDITED_BY_USER,
    Change,
    is_folder,
    is_known,
    mode_of,
    read_version,
)
from superagent.core.errors import SuperagentError
from superagent.system.storage import write_atomically


@dataclass
class Restored:
    """What an undo or a redo did. Folders are left out of `applied`."""

    title: str
    applied: list[Change] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)  # They have changed since.
    left_out: dict[str, str] = field(default_factory=dict)  # To the reason.
    failed: dict[str, str] = field(default_factory=dict)


def why_left_out(change: Change) -> str:
    """Return why the checkpoint lacks one side of this change, or "" if it has both."""
    for version in (change.before, change.after):
        if not is_known(version) and version != EDITED_BY_USER:
            return version.removeprefix("?")
    return ""


def restore(
    title: str, changes: Sequence[Change], root: Path, store: Store, is_hidden: Callable[[Path], bool]
) -> Restored:
    """Take each path from its `before` to its `after`. Doing it again finishes a run that was killed."""
    result = Restored(title)
    # A folder is emptied before something takes its place, and made before it is filled.
    removals = [change for change in changes if change.after == ABSENT]
    others = [change for change in changes if change.after != ABSENT]
    for change in [*sorted(removals, reverse=True), *sorted(others)]:
        path = root / change.path
        is_only_a_folder = all(version == ABSENT or is_folder(version) for version in change[1:])
        reason = why_left_out(change)
        if not is_only_a_folder and is_hidden(path):
            reason = DENIED.removeprefix("?")
        if reason:
            result.left_out[change.path] = reason
            continue
        try:
            if not _apply(change, path, store):
                result.left_alone.append(change.path)
            elif not is_only_a_folder:
                result.applied.append(change)
        except OSError as error:
            result.failed[change.path] = error.strerror or str(error)
        except SuperagentError as error:
            result.failed[change.path] = str(error)
    result.applied.sort()
    result.left_alone.sort()
    return result


def _apply(change: Change, path: Path, store: Store) -> bool:
    """Return False if the path holds something else by now, and so stays as it is."""
    if EDITED_BY_USER in (change.before, change.after):
        return False
    if os.path.realpath(path.parent) != str(path.parent):  # A symlink has taken a folder's place.
        return change.after == ABSENT and not os.path.lexists(path)
    data = store.content(change.after)
    current = read_version(str(path))
    if current == change.after:
        return True
    if current != change.before:
        return False

    mode = mode_of(change.after)
    is_same_kind = stat.S_IFMT(mode) == stat.S_IFMT(mode_of(current))
    if is_folder(current) and not is_same_kind:
        with suppress(OSError):  # It stays if it holds anything else, be it only a cache.
            path.rmdir()
        if path.exists():
            return change.after == ABSENT
    elif current != ABSENT and (not is_same_kind or stat.S_ISLNK(mode)):
        path.unlink()
    if change.after != ABSENT:
        _write(path, mode, data)
    return True


def _write(path: Path, mode: int, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(mode):
        path.symlink_to(os.fsdecode(data))
        return
    if stat.S_ISDIR(mode):
        path.mkdir(exist_ok=True)
    else:
        write_atomically(path, data, new_mode=stat.S_IMODE(mode))
    if path.stat().st_mode != mode:
        path.chmod(stat.S_IMODE(mode))
