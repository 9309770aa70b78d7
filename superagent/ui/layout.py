"""Fits plain text and tables to a width, in terminal cells.

rich is imported only for text that may hold wide or combining characters, so one-shot commands start quickly.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import zip_longest

from superagent.core.console import Table
from superagent.core.lazy_regex import lazy_regex
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream

GAP = "  "
NARROWEST_WRAPPED_COLUMN = 24

_SPACE_AND_WORD = lazy_regex(r"( *)([^ ]+)")
# ASCII, accented Latin letters, and the punctuation in our own messages.
_ONE_CELL_EACH = lazy_regex(r"[\x00-\x7f\xc0-\xff…·→]*")


def _is_one_cell_each(text: str) -> bool:
    return text.isascii() or _ONE_CELL_EACH.fullmatch(text) is not None


def cells(text: str) -> int:
    """Return how many terminal cells the text takes up."""
    if _is_one_cell_each(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def pad(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def crop(text: str, width: int) -> str:
    """Cut the text to the width, with an ellipsis if anything is left out."""
    if cells(text) <= width:
        return text
    return _chop(text, width - 1)[0] + "…"


def _chop(text: str, width: int) -> list[str]:
    """Split the text into one or more pieces that each fit the width."""
    width = max(width, 1)
    if cells(text) <= width:
        return [text]
    if _is_one_cell_each(text):
        return [text[start : start + width] for start in range(0, len(text), width)]
    from rich.cells import chop_cells

    return [piece for piece in chop_cells(text, width) if piece]


def wrap(text: str, width: int, *, split_words: bool = True) -> list[str]:
    """Break the text into lines. Without `split_words` a long path overflows, and so can still be copied."""
    lines = []
    for paragraph in text.expandtabs(4).split("\n"):
        lines += _wrap_paragraph(paragraph, width, split_words)
    return lines


def _wrap_paragraph(paragraph: str, width: int, split_words: bool) -> list[str]:
    depth = len(paragraph) - len(paragraph.lstrip(" "))
    indent = " " * depth if depth < width // 2 else ""
    lines = []
    line = ""
    for space, word in _SPACE_AND_WORD.findall(paragraph.rstrip()):
        if line and cells(line + space + word) > width:
            lines.append(line)
            line = indent + word
        else:
            line += space + word
        if split_words:
            *full_lines, line = _chop(line, width)
            lines += full_lines
    lines.append(line)
    return lines


def table_lines(table: Table, stream: Stream) -> list[str]:
    """Lay out a table. Columns wrap to the terminal's width, or else each row becomes a paragraph."""
    header = []
    if any(table.header):
        header = [strip_controls(title) for title in table.header]
    rows = []
    for table_row in table.rows:
        rows.append([strip_controls(cell).expandtabs(4) for cell in table_row])

    columns = zip_longest(header, *rows, fillvalue="")
    lengths = [_line_lengths(column) for column in columns]
    widths: list[int] | None
    if stream.is_terminal:
        widths = _fit_columns(lengths, stream.size.columns)
    else:
        widths = [max(column) for column in lengths]

    lines = []
    if widths is None:
        for row in rows:
            lines += _row_as_paragraph(header, row, stream)
        return lines
    for line in _row_in_columns(header, widths):
        lines.append(stream.paint(line, "bold"))
    for row in rows:
        lines += _row_in_columns(row, widths)
    return lines


def _line_lengths(column: Sequence[str]) -> list[int]:
    """Return the width of each line in the column, shortest first."""
    lines = "\n".join(column).split("\n")
    return sorted(cells(line) for line in lines)


def _fit_columns(lengths: list[list[int]], room: int) -> list[int] | None:
    """Return column widths that fit the room, or None if the columns would be too narrow to read.

    Each step narrows the column where the fewest lines would wrap, so one long cell does not set the layout.
    """
    widths = [min(column[-1], room) for column in lengths]
    narrowest = max(NARROWEST_WRAPPED_COLUMN, room // (len(widths) + 1))

    def cost(column: int) -> tuple[int, int]:
        still_fitting = bisect_left(lengths[column], widths[column])
        wrapping = len(lengths[column]) - still_fitting
        return wrapping, -widths[column]

    excess = sum(widths) + len(GAP) * (len(widths) - 1) - room
    for _ in range(excess):
        candidates = [column for column, width in enumerate(widths) if width > narrowest]
        if not candidates:
            return None
        widths[min(candidates, key=cost)] -= 1
    return widths


def _row_in_columns(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    wrapped = [wrap(cell, width) for cell, width in zip(row, widths, strict=False)]
    lines = []
    for parts in zip_longest(*wrapped, fillvalue=""):
        padded = [pad(part, width) for part, width in zip(parts, widths, strict=False)]
        lines.append(GAP.join(padded).rstrip())
    return lines


def _row_as_paragraph(header: Sequence[str], row: Sequence[str], stream: Stream) -> list[str]:
    width = stream.size.columns
    lines = []
    for position, (title, cell) in enumerate(zip_longest(header, row, fillvalue="")):
        if not cell:
            continue
        if position == 0:
            lines += [stream.paint(line, "bold") for line in wrap(cell, width)]
        else:
            text = f"{title}: {cell}" if title else cell
            lines += [GAP + line for line in wrap(text, width - len(GAP))]
    return lines
