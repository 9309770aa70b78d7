"""Writes files so that a crash, a full disk or a second process loses nothing."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.core.text import JsonObject, compact_json, one_line
from superagent.documents import MAX_BYTES, DocumentError, read_json_object
from superagent.system.replacing import PartlyWritten, replace_content

LOCK_WAIT_SECONDS = 30

Stamp = tuple[int, int, int, int] | None


def stamp(path: Path | str) -> Stamp:
    """Return a value that changes whenever the file does, or None when it is absent.

    It includes ctime, which unlike mtime cannot be set back.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def private_opener(name: str, flags: int) -> int:
    """Pass this to `open`, so that only the user can read a file that it creates."""
    return os.open(name, flags, 0o600)


def write_atomically(path: Path, data: bytes, *, new_mode: int = 0o666) -> None:
    """Give the file this content, through a symlink, and keep its owner, mode, links and attributes.

    The umask applies to `new_mode`, which is for a file that does not exist yet.
    """
    try:
        replace_content(Path(os.path.realpath(path)), data, new_mode)
    except PartlyWritten as error:
        problem = f"{path} was only partly written ({error.strerror})."
        raise SuperagentError(f"{problem} Its old content is in {error.filename}.") from None
    except OSError as error:
        raise SuperagentError(f"{path} could not be written ({error.strerror}) and is as it was.") from None


def write_json(path: Path, value: object, *, new_mode: int = 0o666) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    data = text.encode("utf-8", "backslashreplace")
    if len(data) > MAX_BYTES:  # It could not be read again.
        raise SuperagentError(f"{path} would be over the limit of {MAX_BYTES >> 20} MiB, so it is as it was.")
    write_atomically(path, data, new_mode=new_mode)


def append_record(path: Path, record: JsonObject, older: Path, limit: int) -> None:
    """Add one line of JSON to a private log. Raises OSError."""
    append_private(path, compact_json(record).encode() + b"\n", older, limit)


def append_private(path: Path, lines: bytes, older: Path, limit: int) -> None:
    """Add lines to a private log. Past `limit` bytes the log first becomes `older`. Raises OSError."""
    make_private_folder(path.parent)
    with suppress(FileNotFoundError):
        if path.is_file() and path.stat().st_size > limit:
            os.replace(path, older)
    with open(path, "ab+", opener=private_opener) as file:
        size = file.tell()
        # A crash can leave half a line, which must not swallow the next one.
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = b"\n" + lines
        file.write(lines)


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
    """Refuse a document that a newer release wrote."""
    version = document.get("version", 1)
    whole = re.fullmatch(r"([1-9][0-9]{0,8})(?:\.0+)?", str(version).strip())
    if not whole:
        shown = one_line(compact_json(version), 40)
        raise DocumentError(source, f'{shown} is not a format version. Write "version": {newest}.')
    if int(whole[1]) > newest:
        problem = f"its format version is {whole[1]}, and this release reads up to {newest}."
        raise DocumentError(source, f"{problem} Upgrade Superagent.")


def read_state(path: Path, version: int) -> JsonObject:
    """Read one of our own versioned JSON files. One that does not exist yet is empty."""
    if not os.path.lexists(path):
        return {}
    document = read_json_object(path)
    check_version(document, version, path)
    return document


@contextmanager
def editing_state(path: Path, version: int) -> Iterator[JsonObject]:
    """Read, change and write a private state file under its lock."""
    with locked(path.with_suffix(".lock")):
        document = read_state(path, version)
        yield document
        write_json(path, {"version": version} | document, new_mode=0o600)
