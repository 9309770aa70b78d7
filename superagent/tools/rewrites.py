"""Computes the text that file_write and file_edit give a file."""

import re

from superagent.core.text import JsonObject
from superagent.core.tool import ToolError
from superagent.tools.line_ends import has_mixed_line_ends, usual_line_end, with_line_end, with_line_ends_of
from superagent.tools.text_files import MAX_FILE_BYTES, TextFile

_MAX_COUNTED_OVERLAPS = 100


def replace_content(file: TextFile | None, args: JsonObject) -> str:
    """Return the content, with the line ends of the file that it replaces."""
    content: str = args["content"]
    if file is None or not ("\n" in file.text or "\r" in file.text):
        return content
    line_end = usual_line_end(file.text)
    if has_mixed_line_ends(file.text):
        return with_line_ends_of(file.text, content, line_end)
    return with_line_end(content, line_end)


def replace_string(file: TextFile | None, args: JsonObject) -> str:
    """Return the file's text with `old_string` replaced. Any line end in it matches the file's."""
    name = args["file_path"]
    old = args["old_string"]
    new = args["new_string"]
    if file is None:
        raise ToolError(f"{name} does not exist. Use file_write to create it.")
    if not old:
        raise ToolError("old_string is empty. Give the text to replace, or use file_write.")
    if not file.text:
        raise ToolError(f"{name} is empty, so old_string is not in it. Use file_write to fill it.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")

    if has_mixed_line_ends(file.text):
        old = with_line_end(old, "\n")
        _check_occurrences(with_line_end(file.text, "\n"), old, new, args)
        return _replace_among_mixed_line_ends(file.text, old, new)
    line_end = usual_line_end(file.text)
    old = with_line_end(old, line_end)
    new = with_line_end(new, line_end)
    _check_occurrences(file.text, old, new, args)
    return file.text.replace(old, new)


def _replace_among_mixed_line_ends(text: str, old: str, new: str) -> str:
    """A line that stays keeps its end, and a new line ends like the one where the match starts."""
    if "\n" not in old and "\n" not in new:
        return text.replace(old, new)
    next_lf = -1
    last_lf = text.rfind("\n")

    def replacement(match: re.Match[str]) -> str:
        nonlocal next_lf
        if next_lf < match.start() <= last_lf:
            next_lf = text.find("\n", match.start())
        lf = last_lf if match.start() > last_lf else next_lf
        line_end = "\r\n" if text.endswith("\r", 0, lf) else "\n"
        return with_line_ends_of(match[0], new, line_end)

    pattern = r"\r?\n".join(re.escape(line) for line in old.split("\n"))
    return re.sub(pattern, replacement, text)


def _check_occurrences(text: str, old: str, new: str, args: JsonObject) -> None:
    name = args["file_path"]
    occurrences = text.count(old)
    if not occurrences:
        cause = _likely_cause_of_mismatch(old, text)
        raise ToolError(f"old_string is not in {name}. Read the file and copy the text exactly; {cause}.")
    if not args.get("replace_all"):
        occurrences = max(occurrences, _count_with_overlaps(text, old))
        if occurrences > 1:
            raise ToolError(
                f"old_string occurs {occurrences} times in {name}. "
                "Include more lines around it, or set replace_all."
            )
    if len(text) + occurrences * (len(new) - len(old)) > MAX_FILE_BYTES:
        raise ToolError(f"{name} would be over the limit of {MAX_FILE_BYTES >> 20} MiB. Use bash instead.")


def _count_with_overlaps(text: str, old: str) -> int:
    """Two closing lines occur twice in three, where `str.count` finds them once."""
    occurrences = 0
    position = text.find(old)
    while position >= 0 and occurrences < _MAX_COUNTED_OVERLAPS:
        occurrences += 1
        position = text.find(old, position + 1)
    return occurrences


def _likely_cause_of_mismatch(old: str, text: str) -> str:
    if _without_spaces(old) in _without_spaces(text):
        return "it differs in indentation or spaces"
    return "leave out the line numbers"


def _without_spaces(text: str) -> str:
    for space in " \t\r\n\u00a0\u202f\u3000":
        text = text.replace(space, "")
    return text
