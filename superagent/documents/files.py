"""Reads a file as text, whatever its encoding and line ends."""

import codecs
import os
import stat
from pathlib import Path

from superagent.documents.checks import DocumentError

MAX_BYTES = 5 * 2**20

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(data: bytes) -> str:
    if data[:2].isascii() and 0 not in data[:2]:
        return "utf-8"
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and data[1] == data[3] == 0 and data[0] and data[2]:
        return "utf-16-le"
    if len(data) >= 4 and data[0] == data[2] == 0 and data[1] and data[3]:
        return "utf-16-be"
    return "utf-8"


def read_text(path: Path, *, strict: bool = False) -> str:
    """The file's text with LF line ends. Unless `strict`, what is not Unicode is read as Windows-1252."""
    data = _read_bytes(path)
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        if strict:
            line = data.count(b"\n", 0, error.start) + 1
            raise DocumentError(path, "this is not valid Unicode. Save the file as UTF-8.", line) from None
        text = data.decode("cp1252", "replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path) -> bytes:
    try:
        # Opening a named pipe would otherwise wait for a writer.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise DocumentError(path, "this is not a regular file. Replace it with one.")
            if status.st_size > MAX_BYTES:
                raise DocumentError(path, f"the file is over the limit of {MAX_BYTES >> 20} MiB. Shorten it.")
            data = os.read(descriptor, status.st_size)
            # A network file system may give less than was asked for.
            while len(data) < status.st_size and (more := os.read(descriptor, status.st_size - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise DocumentError(path, f"cannot be read ({error.strerror}).") from None
