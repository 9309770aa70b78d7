"""Keeps a hook's old packages aside while new ones are installed, and puts them back if that fails."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from superagent.authoring.generated import INSTALL_STATE
from superagent.authoring.packages.record import hide_from_git, make_state_folder


def was_interrupted(folder: Path, name: str) -> bool:
    """Tell whether a rebuild of this package folder began and did not end."""
    return os.path.lexists(_holder(folder, name))


@contextmanager
def rebuilding(folder: Path, name: str) -> Iterator[None]:
    """Clear the way for a new package folder. It is built in place, as a .venv cannot be moved."""
    make_state_folder(folder)
    target = folder / name
    holder = _holder(folder, name)
    old = holder / name
    if holder.is_symlink():
        holder.unlink()

    # After an interrupted rebuild, the held packages are the good ones.
    holder.mkdir(exist_ok=True)
    if os.path.lexists(old):
        _delete(target)
    elif os.path.lexists(target):
        target.rename(old)

    try:
        yield
    except BaseException:
        _delete(target)
        if os.path.lexists(old):
            old.rename(target)
        _delete(holder)
        raise
    hide_from_git(target)
    # The rename ends the rebuild at once, however long the deletion takes.
    discarded = holder.with_name("discarded")
    _delete(discarded)
    holder.rename(discarded)
    _delete(discarded)


def _holder(folder: Path, name: str) -> Path:
    return folder / INSTALL_STATE / f"rebuilding-{name}"


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
