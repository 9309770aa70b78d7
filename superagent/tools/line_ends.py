"""Fits new text to the line ends of the file that it goes into."""

import re
from collections import defaultdict, deque

from superagent.core.lazy_regex import lazy_regex

_LINE_AND_END = lazy_regex(r"^(.*?)(\r?\n)", re.MULTILINE)


def with_lf(text: str) -> str:
    """Return the text with LF line ends. A lone CR is a line end only where there is no LF."""
    if "\n" in text:
        return text.replace("\r\n", "\n")
    return text.replace("\r", "\n")


def count_lines(text: str) -> int:
    text = with_lf(text)
    if not text or text.endswith("\n"):
        return text.count("\n")
    return text.count("\n") + 1


def usual_line_end(text: str) -> str:
    """Return the line end that most lines have."""
    if "\n" not in text and "\r" in text:
        return "\r"
    crlf_count = text.count("\r\n")
    lf_count = text.count("\n") - crlf_count
    return "\r\n" if crlf_count > lf_count else "\n"


def has_mixed_line_ends(text: str) -> bool:
    return 0 < text.count("\r\n") < text.count("\n")


def with_line_end(text: str, line_end: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", line_end)


def with_line_ends_of(original: str, text: str, default: str) -> str:
    """Give each line of the text the end that it had in the original, and new lines the default."""
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    wanted = set(text.replace("\r\n", "\n").split("\n"))
    for match in _LINE_AND_END.finditer(original):
        if match[1] in wanted:
            ends[match[1]].append(match[2])

    def end_line(match: re.Match[str]) -> str:
        line = match[1]
        if ends.get(line):
            return line + ends[line].popleft()
        return line + default

    return _LINE_AND_END.sub(end_line, text)
