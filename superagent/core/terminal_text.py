"""Turns a program's output into the text that a terminal would be left showing, in bounded memory."""

import codecs
from collections import deque

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import clean

KEPT_CHARACTERS = 8 * 2**20
SCREEN_ROWS = 100  # How far up the cursor can go.
MAX_ROW_CHARACTERS = 2**16  # The start of a longer row can no longer be overwritten.

# Colours, titles, links, modes and character sets.
_INVISIBLE = lazy_regex(
    r"\x1b\[[0-?]*[ -/]*[@H-IL-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-~]|\x1b[78=>]|\x07"
)
_MOVEMENT = lazy_regex(r"(\r|\x08|\x1b\[[0-9]{0,4}[A-GJK])")
_UNFINISHED_ESCAPE = lazy_regex(r"\x1b(?:\[[0-?]{0,40}|\][^\x07\x1b\n]{0,2000}\x1b?|[()])?\Z")


class _Scrollback:
    """Keeps the start and the end of the text that has left the screen."""

    def __init__(self) -> None:
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = 0
        self._tail_size = 0
        self._cut = 0

    def add(self, text: str) -> None:
        if self._head_size < KEPT_CHARACTERS // 2:
            self._head.append(text)
            self._head_size += len(text)
            return
        self._tail.append(text)
        self._tail_size += len(text)
        while self._tail_size > KEPT_CHARACTERS // 2:
            dropped = len(self._tail.popleft())
            self._tail_size -= dropped
            self._cut += dropped

    def text(self) -> str:
        gap = ""
        if self._cut:
            gap = f"\n[… {self._cut:,} characters cut …]\n"
        return "".join([*self._head, gap, *self._tail])


class TerminalText:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""  # The start of an escape sequence.
        self._scrollback = _Scrollback()
        self._rows = [""]
        self._row = 0
        self._column = 0
        self._lines_ended = 0  # Since `new_lines` was last called.

    def feed(self, data: bytes) -> None:
        """Add output. No data means that it has ended."""
        text = self._held + self._decoder.decode(data, final=not data)
        self._held = ""
        if "\x1b" in text:
            unfinished = _UNFINISHED_ESCAPE.search(text)
            if unfinished and data:
                self._held = unfinished[0]
                text = text[: unfinished.start()]
            text = _INVISIBLE.sub("", text)
        text = clean(text).replace("\r\n", "\n")
        if not any(control in text for control in "\r\x08\x1b"):  # The usual case, and far quicker.
            self._write(text)
            return
        for index, piece in enumerate(_MOVEMENT.split(text)):
            if index % 2:
                self._move(piece)
            elif piece:
                self._write(piece)

    @property
    def open_line(self) -> str:
        """The last line, which has no line end yet."""
        return self._rows[-1]

    def new_lines(self) -> tuple[int, list[str]]:
        """Of the lines that ended since the last call, return how many are off the screen, and the rest."""
        ended = self._lines_ended
        self._lines_ended = 0
        lines = self._rows[-1 - ended : -1]
        return ended - len(lines), lines

    def take(self, *, with_open_line: bool = True) -> str:
        """Return the text since the last call."""
        text = self._scrollback.text() + "\n".join(self._rows)
        self._scrollback = _Scrollback()
        self._row = 0
        if with_open_line:
            self._rows = [""]
            self._column = 0
            return text
        ended, line_end, rest = text.rpartition("\n")
        self._rows = [rest]
        return ended + line_end

    def _write(self, text: str) -> None:
        while True:
            line, line_end, text = text.partition("\n")
            self._overwrite(line)
            if not line_end:
                break
            self._column = 0
            self._row += 1
            if self._row == len(self._rows):
                self._append_rows(text)
                break
        last = self._rows[-1]
        if len(last) > MAX_ROW_CHARACTERS and self._row == len(self._rows) - 1:
            self._scrollback.add("\n".join(self._rows))
            self._rows = [""]
            self._row = 0
            self._column = 0

    def _append_rows(self, text: str) -> None:
        self._lines_ended += 1 + text.count("\n")
        self._rows += text.rsplit("\n", SCREEN_ROWS)  # The first piece may be many lines.
        if len(self._rows) > SCREEN_ROWS:
            self._scrollback.add("\n".join(self._rows[:-SCREEN_ROWS]) + "\n")
            del self._rows[:-SCREEN_ROWS]
        self._row = len(self._rows) - 1
        self._column = len(self._rows[-1])

    def _overwrite(self, text: str) -> None:
        if text:
            row = self._rows[self._row]
            end = self._column + len(text)
            self._rows[self._row] = row[: self._column].ljust(self._column) + text + row[end:]
            self._column = end

    def _move(self, sequence: str) -> None:
        action = sequence[-1]
        number = int(sequence[2:-1] or 0)
        steps = max(number, 1)
        if action in "\rEF":
            self._column = 0
        if action in "AF":
            self._row = max(self._row - steps, 0)
        elif action in "BE":
            self._row = min(self._row + steps, len(self._rows) - 1)
        elif action == "C":
            self._column = min(self._column + steps, MAX_ROW_CHARACTERS)
        elif action in "\x08D":
            self._column = max(self._column - steps, 0)
        elif action == "G":
            self._column = steps - 1
        elif action == "K":
            self._erase_in_row(number)
        elif action == "J" and number == 0:  # Clearing the whole screen loses nothing here.
            self._erase_in_row(0)
            del self._rows[self._row + 1 :]

    def _erase_in_row(self, part: int) -> None:
        row = self._rows[self._row]
        if part == 0:
            row = row[: self._column]
        elif part == 1:
            row = (" " * (self._column + 1) + row[self._column + 1 :]).rstrip()
        else:
            row = ""
        self._rows[self._row] = row
