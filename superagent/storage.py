"""Writes files so that a crash, a full disk or a second process loses nothing."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.documents import DocumentError, read_json_object
from superagent.errors import SuperagentError, explain
from superagent.text import JsonObject

LOCK_WAIT_SECONDS = 30

Stamp = tuple[int, int, int, int] | None


def stamp(path: Path | str) -> Stamp:
    """Changes whenever the file does; None when it is absent. Unlike mtime, ctime cannot be set back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_atomically(path: Path, data: bytes, *, new_mode: int = 0o666) -> None:
    """Replace the file in one step, through a symlink, keeping its mode. The umask applies to `new_mode`."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), target.stat().st_mode & 0o7777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise SuperagentError(f"{path} could not be written ({error.strerror}) and is as it was.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_json(path: Path, value: object, *, new_mode: int = 0o666) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    write_atomically(path, text.encode("utf-8", "backslashreplace"), new_mode=new_mode)


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file, mode=0o600)
    try:
        make_private_folder(lock_file.parent)
        lock.acquire(timeout=LOCK_WAIT_SECONDS, poll_interval=0.01)
    except Timeout:
        raise SuperagentError(f"Another process holds {lock_file}. End it, or try again.") from None
    except OSError as error:
        problem = f"{lock_file} could not be locked ({explain(error)}). Make its folder writable."
        raise SuperagentError(problem) from None
    try:
        yield
    finally:
        lock.release()


def check_version(document: JsonObject, newest: int, source: Path | str) -> None:
    version = document.get("version", 1)
    if str(version) not in {str(known) for known in range(1, newest + 1)}:
        problem = (
            f"its format version is {version}, and this release reads up to {newest}. Upgrade Superagent."
        )
        raise DocumentError(source, problem)


def read_state(path: Path, version: int) -> JsonObject:
    """One of our own versioned JSON files; empty when it does not exist yet."""
    document = read_json_object(path) if os.path.lexists(path) else {}
    check_version(document, version, path)
    return document


@contextmanager
def editing_state(path: Path, version: int) -> Iterator[JsonObject]:
    """Read, change and write a private state file under its lock."""
    with locked(path.with_suffix(".lock")):
        document = read_state(path, version)
        yield document
        write_json(path, {"version": version} | document, new_mode=0o600)
