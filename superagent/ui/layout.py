"""Fits plain text and tables to a width, in terminal cells. One-shot commands cannot afford rich's import."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from superagent.core.console import Table
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream

GAP = "  "
NARROWEST_WRAPPED_COLUMN = 24


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def _character_cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def pad(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def crop(text: str, width: int) -> str:
    return text if cells(text) <= width else next(_pieces(text, width - 1)) + "…"


def _pieces(word: str, width: int) -> Iterator[str]:
    start = used = 0
    for position, character in enumerate(word):
        size = _character_cells(character)
        if used and used + size > width:
            yield word[start:position]
            start, used = position, 0
        used += size
    yield word[start:]


def wrap(text: str, width: int, *, split_words: bool = True) -> list[str]:
    """Without `split_words`, a long path or address overflows, and so can still be copied."""
    lines = []
    for paragraph in text.expandtabs(4).split("\n"):
        line, depth = "", len(paragraph) - len(paragraph.lstrip(" "))
        indent = " " * depth if depth < width // 2 else ""
        for space, word in re.findall(r"( *)([^ ]+)", paragraph.rstrip()):
            if line and cells(line + space + word) > width:
                lines.append(line)
                line, space = "", indent
            *whole, line = _pieces(line + space + word, width) if split_words else [line + space + word]
            lines += whole
        lines.append(line)
    return lines


def table_lines(table: Table, stream: Stream) -> list[str]:
    """Columns wrap to the terminal's width. Where they cannot, each row becomes a paragraph."""
    header = [strip_controls(title) for title in table.header] if any(table.header) else []
    rows = [[strip_controls(cell).expandtabs(4) for cell in row] for row in table.rows]
    columns = zip_longest(header, *rows, fillvalue="")
    lengths = [sorted(cells(line) for cell in column for line in cell.split("\n")) for column in columns]
    widths = _fitted(lengths, stream.size.columns) if stream.is_terminal else [each[-1] for each in lengths]
    if widths is None:
        return [line for row in rows for line in _stacked(header, row, stream)]
    titles = [stream.paint(line, "bold") for line in _aligned(header, widths)]
    return titles + [line for row in rows for line in _aligned(row, widths)]


def _fitted(lengths: list[list[int]], room: int) -> list[int] | None:
    """Narrows the column where the fewest cells would wrap, so that one long cell does not set the layout."""
    widths = [min(column[-1], room) for column in lengths]
    narrowest = max(NARROWEST_WRAPPED_COLUMN, room // (len(widths) + 1))

    def cost(column: int) -> tuple[int, int]:
        return len(lengths[column]) - bisect_left(lengths[column], widths[column]), -widths[column]

    for _ in range(sum(widths) + len(GAP) * (len(widths) - 1) - room):
        if not (wide := [column for column, width in enumerate(widths) if width > narrowest]):
            return None
        widths[min(wide, key=cost)] -= 1
    return widths


def _aligned(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    wrapped = [wrap(cell, width) for cell, width in zip(row, widths, strict=False)]
    return [GAP.join(map(pad, parts, widths)).rstrip() for parts in zip_longest(*wrapped, fillvalue="")]


def _stacked(header: Sequence[str], row: Sequence[str], stream: Stream) -> Iterator[str]:
    width = stream.size.columns
    for position, (title, cell) in enumerate(zip_longest(header, row, fillvalue="")):
        if cell and position == 0:
            yield from (stream.paint(line, "bold") for line in wrap(cell, width))
        elif cell:
            yield from (GAP + line for line in wrap(f"{title}: {cell}" if title else cell, width - len(GAP)))
