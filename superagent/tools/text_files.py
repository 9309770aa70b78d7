"""Reads a file as text in such a way that it can be written back as it was."""

import codecs
import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from superagent.core.project import Project
from superagent.core.tool import ToolError
from superagent.documents import encoding_of

MAX_FILE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class TextFile:
    text: str = ""  # With the file's own line ends.
    encoding: str = "utf-8"
    mark: str = ""  # The byte order mark, if there is one.

    @property
    def newline(self) -> str:
        return "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:16]

    def encode(self) -> bytes:
        try:
            return (self.mark + self.text).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise ToolError(
                f"The file's encoding, {self.encoding}, has no {error.object[error.start]!r}. "
                "Use another character, or convert the file first."
            ) from None


def resolve_path(project: Project, path: str) -> Path:
    if not path.strip() or "\0" in path:
        raise ToolError("The path is empty or not valid. Give a path relative to the project's folder.")
    return project.resolve(path)


def load(path: Path, name: str) -> TextFile | None:
    """None when there is no such file."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ToolError(f"{name} is a folder. Name a file; list_files shows what is in it.")
        if not stat.S_ISREG(status.st_mode):
            raise ToolError(f"{name} is a pipe, socket or device. Name a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise ToolError(
                f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Use bash on a part of it."
            )
        with open(path, "rb", opener=lambda file, flags: os.open(file, flags | os.O_NONBLOCK)) as file:
            loaded = _decode(file.read())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"{name} cannot be read ({error.strerror}).") from None
    if "\0" in loaded.text:
        raise ToolError(f"{name} is a binary file. This tool handles only text.")
    return loaded


def _decode(data: bytes) -> TextFile:
    encoding = encoding_of(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    with suppress(UnicodeDecodeError):
        return _decoded(data, encoding)
    # A stray byte among other UTF-8 is kept as it is, and does not make the file Windows-1252.
    if encoding == "utf-8" and not data.decode("utf-8", "ignore").isascii():
        return _decoded(data, encoding, "surrogateescape")
    with suppress(UnicodeDecodeError):
        return _decoded(data, "cp1252")
    return _decoded(data, "latin-1")


def _decoded(data: bytes, encoding: str, errors: str = "strict") -> TextFile:
    text = data.decode(encoding, errors)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return TextFile(text.removeprefix(mark), encoding, mark)


def lines_of(text: str) -> list[str]:
    """Numbered as editors do. `splitlines` would also break at form feeds and Unicode separators."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
