"""The diff that the user sees for an edit.

It works on offsets into the two texts, as a list of the lines of a large file takes many times its size.
"""

from collections.abc import Iterator
from itertools import accumulate, islice, zip_longest
from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.tools.line_ends import with_lf

MAX_DIFF_LINES = 50_000
_CONTEXT_LINES = 3
_MAX_DIFFLIB_LINES = 300  # difflib pairs lines best, but it is quadratic or worse.
_LINE_WITH_END = lazy_regex(r"[^\n]*\n|[^\n]+")


class _Span(NamedTuple):
    """Whole lines of the old text and of the new, by their offsets."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(name: str, before: str, after: str) -> str:
    """Return the change in the form that `git apply` reads. It is empty when nothing changed."""
    if before == after:
        return ""
    old_name = f"a/{name}" if before else "/dev/null"
    all_lines = _format_hunks(with_lf(before), with_lf(after))
    lines = [f"--- {old_name}\n", f"+++ b/{name}\n", *islice(all_lines, MAX_DIFF_LINES)]
    if next(all_lines, None):
        lines.append(f"[The change goes on. Only its first {MAX_DIFF_LINES:,} lines are shown.]\n")
    return "".join(_terminate(line) for line in lines)


def _changes(old: str, new: str) -> Iterator[_Span]:
    start = _equal_lines_length(old, 0, new, 0)
    same_at_end = _equal_length(old[start:][::-1], 0, new[start:][::-1], 0)
    old_end = len(old) - same_at_end
    new_end = len(new) - same_at_end
    if not (_starts_line(old, old_end) and _starts_line(new, new_end)):
        rest_of_line = _lines_after(old, old_end, 1) - old_end
        old_end += rest_of_line
        new_end += rest_of_line

    old = old[:old_end]
    new = new[:new_end]
    if max(old.count("\n", start), new.count("\n", start)) <= _MAX_DIFFLIB_LINES:
        return _changes_by_difflib(old, new, start)
    return _changes_in_one_pass(old, new, start)


def _changes_by_difflib(old: str, new: str, start: int) -> Iterator[_Span]:
    from difflib import SequenceMatcher

    old_lines = _LINE_WITH_END.findall(old, start)
    new_lines = _LINE_WITH_END.findall(new, start)
    old_offsets = list(accumulate(map(len, old_lines), initial=start))
    new_offsets = list(accumulate(map(len, new_lines), initial=start))
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if tag != "equal":
            yield _Span(
                old_offsets[old_from], old_offsets[old_to], new_offsets[new_from], new_offsets[new_to]
            )


def _changes_in_one_pass(old: str, new: str, start: int) -> Iterator[_Span]:
    old_start = start
    new_start = start
    while old_start < len(old) or new_start < len(new):
        old_end, new_end = _nearest_common_line(old, old_start, new, new_start)
        yield _Span(old_start, old_end, new_start, new_end)
        same = _equal_lines_length(old, old_end, new, new_end)
        old_start = old_end + same
        new_start = new_end + same


def _nearest_common_line(old: str, old_start: int, new: str, new_start: int) -> tuple[int, int]:
    """Return its offset in each text, or the ends of the texts if no such line would be shown."""
    old_offsets: dict[str, int] = {}
    new_offsets: dict[str, int] = {}
    pairs = zip_longest(_LINE_WITH_END.finditer(old, old_start), _LINE_WITH_END.finditer(new, new_start))
    for old_line, new_line in islice(pairs, MAX_DIFF_LINES):
        if old_line:
            old_offsets.setdefault(old_line[0], old_line.start())
        if new_line:
            new_offsets.setdefault(new_line[0], new_line.start())
        for line in (old_line, new_line):
            if line and line[0] in old_offsets and line[0] in new_offsets:
                return old_offsets[line[0]], new_offsets[line[0]]
    return len(old), len(new)


def _equal_lines_length(old: str, old_start: int, new: str, new_start: int) -> int:
    """Count the characters in the whole lines that are the same from these offsets on."""
    length = _equal_length(old, old_start, new, new_start)
    if old_start + length == len(old) and new_start + length == len(new):
        return length
    return max(old.rfind("\n", old_start, old_start + length) + 1 - old_start, 0)


def _equal_length(old: str, old_start: int, new: str, new_start: int) -> int:
    """Count the characters that are the same from these offsets on, comparing ever smaller blocks."""
    length = 0
    for size in (4096, 256, 16, 1):
        while True:
            block = old[old_start + length : old_start + length + size]
            if not block or not new.startswith(block, new_start + length):
                break
            length += len(block)
    return length


def _starts_line(text: str, offset: int) -> bool:
    return offset == 0 or text[offset - 1] == "\n"


def _lines_after(text: str, offset: int, count: int) -> int:
    for _ in range(count):
        offset = text.find("\n", offset) + 1 or len(text)
    return offset


def _lines_before(text: str, offset: int, count: int) -> int:
    for _ in range(count):
        offset = text.rfind("\n", 0, max(offset - 1, 0)) + 1
    return offset


def _hunks(old: str, new: str) -> Iterator[list[_Span]]:
    """Group the changes whose context would touch."""
    hunk: list[_Span] = []
    for change in islice(_changes(old, new), MAX_DIFF_LINES + 1):
        if hunk and old.count("\n", hunk[-1].old_end, change.old_start) > 2 * _CONTEXT_LINES:
            yield hunk
            hunk = []
        hunk.append(change)
    if hunk:
        yield hunk


def _format_hunks(old: str, new: str) -> Iterator[str]:
    counted_to = 0
    lines_above = 0
    lines_gained = 0
    for hunk in _hunks(old, new):
        start = _lines_before(old, hunk[0].old_start, _CONTEXT_LINES)
        end = _lines_after(old, hunk[-1].old_end, _CONTEXT_LINES)
        new_start = hunk[0].new_start - (hunk[0].old_start - start)
        new_end = hunk[-1].new_end + (end - hunk[-1].old_end)
        old_count = _count_lines(old, start, end)
        new_count = _count_lines(new, new_start, new_end)
        lines_above += old.count("\n", counted_to, start)
        counted_to = start

        old_range = _format_range(lines_above, old_count)
        new_range = _format_range(lines_above + lines_gained, new_count)
        lines_gained += new_count - old_count
        yield f"@@ -{old_range} +{new_range} @@\n"
        yield from _format_body(hunk, old, new, start, end)


def _format_body(hunk: list[_Span], old: str, new: str, start: int, end: int) -> Iterator[str]:
    for change in hunk:
        yield from _marked(" ", old, start, change.old_start)
        yield from _marked("-", old, change.old_start, change.old_end)
        yield from _marked("+", new, change.new_start, change.new_end)
        start = change.old_end
    yield from _marked(" ", old, start, end)


def _marked(mark: str, text: str, start: int, end: int) -> Iterator[str]:
    return (mark + line[0] for line in _LINE_WITH_END.finditer(text, start, end))


def _count_lines(text: str, start: int, end: int) -> int:
    if start == end:
        return 0
    return text.count("\n", start, end - 1) + 1


def _format_range(lines_above: int, count: int) -> str:
    if not count:
        return f"{lines_above},0"  # An empty range names the line before it.
    return f"{lines_above + 1},{count}"


def _terminate(line: str) -> str:
    if line.endswith("\n"):
        return line
    return f"{line}\n\\ No newline at end of file\n"
