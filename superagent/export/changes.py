"""Changes to files and links that are made together or not at all."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.system.storage import write_atomically

Content = bytes | Path | None  # A file's bytes, a link's target, or nothing.


@contextmanager
def applying(changes: Mapping[Path, Content], root: Path) -> Iterator[None]:
    """Make the changes, and undo them if one of them fails or if the body does."""
    before: dict[Path, Content] = {}
    try:
        for path, new_content in changes.items():
            old_content = _read(path, through_link=isinstance(new_content, bytes))
            _write(path, new_content, root)
            before[path] = old_content
        yield
    except BaseException as error:
        for path, old_content in reversed(before.items()):
            with suppress(OSError, SuperagentError):
                _write(path, old_content, root)
        if isinstance(error, OSError):
            raise SuperagentError(f"{explain(error)}. Fix that, and try again. Nothing changed.") from None
        raise


def _read(path: Path, *, through_link: bool) -> Content:
    if path.is_symlink() and not through_link:
        return path.readlink()
    if path.exists():
        return path.read_bytes()
    return None


def _write(path: Path, content: Content, root: Path) -> None:
    if isinstance(content, bytes):
        write_atomically(path, content)
        return
    path.unlink(missing_ok=True)
    if content is None:
        _remove_empty_parents(path, root)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(content)


def _remove_empty_parents(path: Path, root: Path) -> None:
    with suppress(OSError):  # The first folder that is not empty ends the loop.
        for folder in path.parents:
            if folder == root:
                break
            os.rmdir(folder)
