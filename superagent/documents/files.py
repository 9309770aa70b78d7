"""Reads a file as text, whatever its encoding and line ends."""

import json
import os
import stat
from pathlib import Path

from superagent.documents.checks import DocumentError
from superagent.documents.encodings import BYTE_ORDER_MARK, decode_text

MAX_BYTES = 5 * 2**20


def read_text(path: Path, *, strict: bool = False) -> str:
    """Return the file's text with LF line ends. With `strict`, a file that is not Unicode is refused."""
    data = _read_bytes(path)
    text = _decode_unicode(data, path) if strict else decode_text(data)
    return text.lstrip(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def _decode_unicode(data: bytes, path: Path) -> str:
    try:
        # YAML marks its encoding in the same way as JSON.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DocumentError(path, "this is not valid Unicode. Save the file as UTF-8.", line) from None


def _read_bytes(path: Path) -> bytes:
    try:
        # Opening a named pipe would otherwise wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return _read_regular_file(descriptor, path)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise DocumentError(path, f"cannot be read ({error.strerror}).") from None


def _read_regular_file(descriptor: int, path: Path) -> bytes:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise DocumentError(path, "this is not a regular file. Replace it with one.")
    if status.st_size > MAX_BYTES:
        raise DocumentError(path, f"the file is over the limit of {MAX_BYTES >> 20} MiB. Shorten it.")

    data = b""
    # A network file system may return less than was asked for.
    while len(data) < status.st_size:
        chunk = os.read(descriptor, status.st_size - len(data))
        if not chunk:
            break
        data += chunk
    return data
