"""An output stream that knows its size and whether it takes colour, and that may be closed at any time."""

import os
from contextlib import suppress
from typing import Literal, TextIO

from superagent.ui.sanitize import RESET, keep_colour, strip_controls

Tint = Literal["", "bold", "dim", "red", "green", "yellow", "cyan"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_DIFF_TINTS: dict[str, Tint] = {"+++ ": "bold", "--- ": "bold", "@@": "cyan", "+": "green", "-": "red"}
_USUAL_SIZE = os.terminal_size((80, 24))


def is_terminal(file: TextIO | None) -> bool:
    return file is not None and file.isatty()


def is_dumb_terminal() -> bool:
    return os.environ.get("TERM", "").lower() in ("dumb", "unknown")


class Stream:
    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.is_terminal = is_terminal(file)
        self.colour = self.is_terminal and not is_dumb_terminal() and not os.environ.get("NO_COLOR")

    @property
    def size(self) -> os.terminal_size:
        with suppress(OSError):
            size = os.get_terminal_size(self.file.fileno())
            if size.columns and size.lines:
                return size
        return _USUAL_SIZE

    def write(self, text: str) -> None:
        encoding = self.file.encoding or "utf-8"
        try:
            self.file.write(text.encode(encoding, "replace").decode(encoding))
            self.file.flush()
        except OSError as error:
            if not (self.is_terminal or isinstance(error, BrokenPipeError)):
                raise
            # The reader has left. Python flushes once more at exit, and would complain then.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self.file.fileno())

    def print(self, text: str) -> None:
        self.write(text + "\n")

    def safe(self, text: str) -> str:
        """Remove control sequences from the text, except for colour if this stream takes it."""
        if self.colour:
            return keep_colour(text)
        return strip_controls(text)

    def paint(self, text: str, tint: Tint) -> str:
        if self.colour and tint and text:
            return f"\x1b[{_CODES[tint]}m{text}{RESET}"
        return text

    def paint_diff(self, diff: str) -> list[str]:
        return [self.paint(line, _diff_tint(line)) for line in diff.removesuffix("\n").split("\n")]


def _diff_tint(line: str) -> Tint:
    for prefix, tint in _DIFF_TINTS.items():
        if line.startswith(prefix):
            return tint
    return ""
