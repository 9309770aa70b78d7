"""Reads a file as text in such a way that it can be written back as it was."""

import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from superagent.core.project import Project
from superagent.core.tool import ToolError
from superagent.documents.encodings import BYTE_ORDER_MARK, detect_encoding

MAX_FILE_BYTES = 32 * 2**20
PATH_PARAMETER = {"type": "string", "description": "Relative to the project's folder, or absolute."}


@dataclass(frozen=True)
class TextFile:
    """A file's text, and how it is stored."""

    text: str = ""  # With the file's own line ends, and without a byte order mark.
    encoding: str = "utf-8"
    has_byte_order_mark: bool = False

    @property
    def newline(self) -> str:
        """The line end that most of its lines have."""
        crlf_count = self.text.count("\r\n")
        lf_count = self.text.count("\n") - crlf_count
        return "\r\n" if crlf_count > lf_count else "\n"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:16]

    def with_text(self, text: str) -> "TextFile":
        """Return a file with this text that is stored in the same way."""
        return TextFile(
            text=text.removeprefix(BYTE_ORDER_MARK),
            encoding=self.encoding,
            has_byte_order_mark=self.has_byte_order_mark or text.startswith(BYTE_ORDER_MARK),
        )

    def encode(self) -> bytes:
        text = self.text
        if self.has_byte_order_mark:
            text = BYTE_ORDER_MARK + text
        try:
            return text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise ToolError(
                f"The file's encoding, {self.encoding}, has no {error.object[error.start]!r}. "
                "Use another character, or convert the file first."
            ) from None


def resolve_path(project: Project, path: str) -> Path:
    """Return the real path that a tool's argument names."""
    if not path.strip() or "\0" in path:
        raise ToolError("The path is empty or not valid. Give a path relative to the project's folder.")
    return project.resolve(path)


def load_text_file(path: Path, name: str) -> TextFile | None:
    """Read the file, or return None if it does not exist. Errors refer to it as `name`."""
    try:
        data = _read_bytes(path, name)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"{name} cannot be read ({error.strerror}).") from None
    file = _decode(data)
    if "\0" in file.text:
        raise ToolError(f"{name} is a binary file. This tool handles only text.")
    return file


def _read_bytes(path: Path, name: str) -> bytes:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{name} is a folder. Name a file; list_files shows what is in it.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is a pipe, socket or device. Name a regular file.")
    if status.st_size > MAX_FILE_BYTES:
        raise ToolError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Use bash on a part of it.")
    with open(path, "rb", opener=_open_without_blocking) as file:
        return file.read()


def _open_without_blocking(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _decode(data: bytes) -> TextFile:
    encoding = detect_encoding(data)
    # A stray byte in UTF-8 is kept as a surrogate, so that it is written back unchanged.
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:  # It only starts like UTF-16 or UTF-32.
        encoding = "latin-1"
        text = data.decode(encoding)
    return TextFile(encoding=encoding).with_text(text)


def split_lines(text: str) -> list[str]:
    """Split as editors do. `str.splitlines` would also break at form feeds and Unicode separators."""
    if not text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
