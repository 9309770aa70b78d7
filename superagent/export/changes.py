"""Changes to files and links that are made together or not at all."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.system.storage import write_atomically

Content = bytes | Path | None  # A file's bytes, a link's target, or nothing.


@contextmanager
def applied(changes: Mapping[Path, Content], root: Path) -> Iterator[None]:
    """They are undone if one of them fails, or if the body does."""
    before: dict[Path, Content] = {}
    try:
        for path, content in changes.items():
            old = _read(path, content)
            _put(path, content, root)
            before[path] = old
        yield
    except BaseException as error:
        for path, content in reversed(before.items()):
            with suppress(OSError, SuperagentError):
                _put(path, content, root)
        if isinstance(error, OSError):
            raise SuperagentError(f"{explain(error)}. Fix that, and try again. Nothing changed.") from None
        raise


def _read(path: Path, coming: Content) -> Content:
    if path.is_symlink() and not isinstance(coming, bytes):
        return path.readlink()
    return path.read_bytes() if path.exists() else None


def _put(path: Path, content: Content, root: Path) -> None:
    if isinstance(content, bytes):
        write_atomically(path, content)
        return
    path.unlink(missing_ok=True)
    if content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(content)
        return
    with suppress(OSError):
        for folder in path.parents:
            if folder == root:
                break
            os.rmdir(folder)
