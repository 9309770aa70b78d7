"""The diff that the user sees for an edit."""

import re
from typing import NamedTuple

_CONTEXT_LINES = 3
# difflib is quadratic or worse, so a larger change is shown as one block out and one block in.
_MAX_COMPARED_LINES = 3000
_LINE_WITH_END = re.compile(r"[^\n]*\n|[^\n]+")


class _Opcode(NamedTuple):
    """One step from the old lines to the new, as difflib gives it."""

    tag: str
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(name: str, before: str, after: str) -> str:
    """Return the change in the form that `git apply` reads. It is empty when nothing changed."""
    if before == after:
        return ""
    old = _split_lines(before)
    new = _split_lines(after)

    # Compare only the part that differs, with its context.
    same_at_start = _common_prefix_length(old, new)
    same_at_end = _common_prefix_length(old[same_at_start:][::-1], new[same_at_start:][::-1])
    leading = min(same_at_start, _CONTEXT_LINES)
    trailing = min(same_at_end, _CONTEXT_LINES)
    skipped_at_start = same_at_start - leading
    skipped_at_end = same_at_end - trailing
    old = old[skipped_at_start : len(old) - skipped_at_end]
    new = new[skipped_at_start : len(new) - skipped_at_end]
    hunks = _hunks(_mask_context(old, leading, trailing), _mask_context(new, leading, trailing))

    old_name = f"a/{name}" if before else "/dev/null"
    lines = [f"--- {old_name}\n", f"+++ b/{name}\n"]
    for hunk in hunks:
        lines += _format_hunk(hunk, old, new, offset=skipped_at_start)
    return "".join(_terminate(line) for line in lines)


def _split_lines(text: str) -> list[str]:
    return _LINE_WITH_END.findall(text.replace("\r\n", "\n"))


def _common_prefix_length(old: list[str], new: list[str]) -> int:
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))


def _mask_context(lines: list[str], leading: int, trailing: int) -> list[str | int]:
    """Replace the context lines with numbers, so that the comparison cannot pair them with other lines."""
    changed = lines[leading : len(lines) - trailing]
    return [*range(leading), *changed, *range(-trailing, 0)]


def _hunks(old: list[str | int], new: list[str | int]) -> list[list[_Opcode]]:
    from difflib import SequenceMatcher

    if min(len(old), len(new)) > _MAX_COMPARED_LINES:
        return [[_Opcode("replace", old_start=0, old_end=len(old), new_start=0, new_end=len(new))]]
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        hunks.append([_Opcode(*opcode) for opcode in group])
    return hunks


def _format_hunk(hunk: list[_Opcode], old: list[str], new: list[str], offset: int) -> list[str]:
    old_range = _format_range(offset + hunk[0].old_start, offset + hunk[-1].old_end)
    new_range = _format_range(offset + hunk[0].new_start, offset + hunk[-1].new_end)
    lines = [f"@@ -{old_range} +{new_range} @@\n"]
    for opcode in hunk:
        old_lines = old[opcode.old_start : opcode.old_end]
        new_lines = new[opcode.new_start : opcode.new_end]
        if opcode.tag == "equal":
            lines += [f" {line}" for line in old_lines]
        else:
            lines += [f"-{line}" for line in old_lines]
            lines += [f"+{line}" for line in new_lines]
    return lines


def _format_range(start: int, end: int) -> str:
    if start == end:
        return f"{start},0"  # An empty range names the line before it.
    return f"{start + 1},{end - start}"


def _terminate(line: str) -> str:
    if line.endswith("\n"):
        return line
    return f"{line}\n\\ No newline at end of file\n"
