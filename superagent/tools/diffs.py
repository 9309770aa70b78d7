"""The diff that the user sees for an edit."""

import re

_CONTEXT = 3
# difflib is quadratic or worse, so a larger change is shown as one block out and one block in.
_MAX_COMPARED_LINES = 3000


def unified_diff(name: str, before: str, after: str) -> str:
    if before == after:
        return ""
    old, new = _lines(before), _lines(after)
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    start, dropped = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - dropped], new[start : len(new) - dropped]
    output = [f"--- a/{name}\n" if before else "--- /dev/null\n", f"+++ b/{name}\n"]
    for hunk in _hunks(
        _pinned(old, head - start, tail - dropped), _pinned(new, head - start, tail - dropped)
    ):
        old_range = _range(start + hunk[0][1], start + hunk[-1][2])
        output.append(f"@@ -{old_range} +{_range(start + hunk[0][3], start + hunk[-1][4])} @@\n")
        for kind, old_from, old_to, new_from, new_to in hunk:
            output += [(" " if kind == "equal" else "-") + line for line in old[old_from:old_to]]
            output += [f"+{line}" for line in new[new_from:new_to] if kind != "equal"]
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in output
    )


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text.replace("\r\n", "\n"))


def _common_length(old: list[str], new: list[str]) -> int:
    differences = (at for at, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differences, min(len(old), len(new)))


def _pinned(lines: list[str], leading: int, trailing: int) -> list[str | int]:
    """Numbers stand in for the context lines, so that the comparison cannot pair them with others."""
    return [*range(leading), *lines[leading : len(lines) - trailing], *range(-trailing, 0)]


def _hunks(old: list[str | int], new: list[str | int]) -> list[list[tuple[str, int, int, int, int]]]:
    from difflib import SequenceMatcher

    if min(len(old), len(new)) > _MAX_COMPARED_LINES:
        return [[("replace", 0, len(old), 0, len(new))]]
    return [list(hunk) for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
