"""Gives a file new content and changes nothing else about it."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

# The folder is read-only, the owner or an attribute cannot be copied, or the file is a mount point.
_CANNOT_SWAP = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.EINVAL, errno.ENOTSUP)


class PartlyWritten(OSError):
    """A write failed and could not be undone. `filename` is a copy of the old content."""


def replace_content(target: Path, data: bytes, new_mode: int) -> None:
    """Write the file at this real path. Any OSError but `PartlyWritten` leaves it as it was."""
    try:
        status = target.stat()
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        _swap_in(target, data, new_mode, original=None)
        return

    if status.st_nlink > 1:  # Its other names would keep the old content.
        _overwrite(target, data)
        return
    try:
        _swap_in(target, data, 0o600, original=status)
    except OSError as error:
        if error.errno not in _CANNOT_SWAP:
            raise
        _overwrite(target, data)


def _swap_in(target: Path, data: bytes, mode: int, original: os.stat_result | None) -> None:
    """Write a draft beside the file and rename it, which is one step for readers and for a crash."""
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        _write_at(descriptor, data, 0)
        if original:
            _set_metadata(descriptor, original, _attributes(target))
        os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()
        os.close(descriptor)


def _overwrite(target: Path, data: bytes) -> None:
    """Write into the file itself. Until that is done, a copy holds the old content."""
    with open(target, "r+b", buffering=0) as file:
        descriptor = file.fileno()
        status = os.fstat(descriptor)
        attributes = _attributes(descriptor)
        old_data = file.read()
        backup = _save_backup(target, old_data)
        try:
            _fill(descriptor, data)
        except BaseException:
            _undo(descriptor, old_data, backup)
            raise
        finally:
            # A write clears setuid bits and capabilities, and not every user may set them again.
            with suppress(OSError):
                _set_metadata(descriptor, status, attributes)
        with suppress(OSError):
            backup.unlink()


def _save_backup(target: Path, data: bytes) -> Path:
    import tempfile

    folder = target.parent if os.access(target.parent, os.W_OK) else None
    descriptor, name = tempfile.mkstemp(prefix=f".{target.name[:50]}.", suffix=".old", dir=folder)
    try:
        _fill(descriptor, data)
    except BaseException:
        os.unlink(name)
        raise
    finally:
        os.close(descriptor)
    return Path(name)


def _undo(descriptor: int, old_data: bytes, backup: Path) -> None:
    try:
        _fill(descriptor, old_data)
    except OSError as error:
        raise PartlyWritten(error.errno, error.strerror, str(backup)) from None
    with suppress(OSError):
        backup.unlink()


def _fill(descriptor: int, data: bytes) -> None:
    # The part that needs new space goes first, so that a full disk stops the write before it does harm.
    size = os.fstat(descriptor).st_size
    _write_at(descriptor, data[size:], size)
    _write_at(descriptor, data[:size], 0)
    os.ftruncate(descriptor, len(data))
    os.fsync(descriptor)


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, memoryview(data)[written:], offset + written)


def _attributes(file: Path | int) -> dict[str, bytes]:
    """Return the extended attributes, which include ACLs. Python can read them on Linux only."""
    if not hasattr(os, "listxattr"):
        return {}
    try:
        names = os.listxattr(file)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(file, name) for name in names}


def _set_metadata(descriptor: int, wanted: os.stat_result, attributes: dict[str, bytes]) -> None:
    # The owner goes first, since changing it clears setuid bits and capabilities.
    status = os.fstat(descriptor)
    if (status.st_uid, status.st_gid) != (wanted.st_uid, wanted.st_gid):
        os.fchown(descriptor, wanted.st_uid, wanted.st_gid)

    present = _attributes(descriptor)
    for name in present.keys() - attributes.keys():  # Such as an ACL that it inherited from the folder.
        os.removexattr(descriptor, name)
    for name, value in attributes.items():
        if present.get(name) != value:
            os.setxattr(descriptor, name, value)

    if os.fstat(descriptor).st_mode != wanted.st_mode:
        os.fchmod(descriptor, stat.S_IMODE(wanted.st_mode))
