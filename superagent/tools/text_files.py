"""Reads a file as text in such a way that it can be written back as it was."""

import hashlib
import os
import stat
from dataclasses import replace
from pathlib import Path

from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.core.tool import ToolError
from superagent.documents.encodings import BYTE_ORDER_MARK, declared_encoding, detect_encoding
from superagent.tools.look_alikes import refuse_look_alike

MAX_FILE_BYTES = 32 * 2**20
PATH_PARAMETER = {"type": "string", "description": "Relative to the project's folder, or absolute."}


@frozen
class TextFile:
    """A file's text, and how it is stored."""

    text: str = ""  # With the file's own line ends, and without a byte order mark.
    encoding: str = "utf-8"
    has_byte_order_mark: bool = False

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

    def edited(self, text: str) -> "TextFile":
        """Like `with_text`, but raise ToolError if a new character might not be stored as itself."""
        after = self.with_text(text)
        if after.text.isascii():
            return after
        if self.encoding == "utf-8" and self.text.isascii() and not after.has_byte_order_mark:
            # Its bytes fit any encoding, so only a declaration can tell.
            declared = declared_encoding(after.text[:1000].encode(errors="replace"))
            after = replace(after, encoding=declared or "utf-8")

        from superagent.documents.encoding_doubts import is_encoding_certain

        added = sorted(character for character in set(after.text) - set(self.text) if not character.isascii())
        if added and not is_encoding_certain(self.encode(), after.encoding):
            raise ToolError(
                f"The file is not plain UTF-8, and its encoding cannot be told for sure, so {added[0]!r} "
                "might be stored wrongly. Add only ASCII, or ask the user for the encoding "
                "and convert the file with iconv."
            )
        for character in added:
            # Some codecs put another character for one that they lack: a backslash for a yen sign.
            if character.encode(after.encoding, "replace").decode(after.encoding) != character:
                raise after._missing_character(character)
        return after

    def encode(self) -> bytes:
        text = self.text
        if self.has_byte_order_mark:
            text = BYTE_ORDER_MARK + text
        try:
            return text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise self._missing_character(error.object[error.start]) from None

    def _missing_character(self, character: str) -> ToolError:
        return ToolError(
            f"The file's encoding, {self.encoding}, has no {character!r}. "
            "Use another character, or convert the file first."
        )


def real_path(project: Project, path: str) -> Path:
    """Return the real path that a tool's argument names."""
    if not path.strip() or "\0" in path:
        raise ToolError("The path is empty or not valid. Give a path relative to the project's folder.")
    return project.resolve(path)


def resolve_path(project: Project, path: str) -> Path:
    """Like `real_path`, but raise ToolError if the path is missing and looks like one that exists."""
    resolved = real_path(project, path)
    if not os.path.lexists(resolved):
        refuse_look_alike(project, resolved, path)
    return resolved


def load_text_file(path: Path, name: str) -> TextFile | None:
    """Read the file, or return None if it does not exist. Errors refer to it as `name`."""
    try:
        data = _read_bytes(path, name)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"{name} cannot be read ({error.strerror}).") from None
    file = decode_file(data)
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


def decode_file(data: bytes) -> TextFile:
    encoding = detect_encoding(data)
    # A stray byte in UTF-8 is kept as a surrogate, so that it is written back unchanged.
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:  # It only starts like UTF-16 or UTF-32.
        encoding = "latin-1"
        text = data.decode(encoding)
    return TextFile(encoding=encoding).with_text(text)
