"""Finds the lines of a text that match a regular expression, and the lines around them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from superagent.core.patterns import compile_pattern
from superagent.core.tool import ToolError
from superagent.tools.search_call import Search

# A pattern such as `[^x]*y` can be slow on a whole text and quick on its lines.
_WHOLE_TEXT_SECONDS = 0.02
_WHOLE_TEXT_SECONDS_PER_CHARACTER = 2e-7


class ShownLine(NamedTuple):
    number: int
    text: str
    match_start: int | None  # None for a line of context.


class LinePattern:
    """Matches one line at a time. A search of the whole text finds the lines that are worth trying."""

    def __init__(self, source: str, search: Search, *, ignore_case: bool, is_simple: bool) -> None:
        """A simple pattern never looks past its match, so what matches a line also matches in the text."""
        try:
            self._in_line = compile_pattern(source, ignore_case=ignore_case)
        except ValueError as error:
            advice = "Escape literal ( [ { with a backslash."
            raise ToolError(f"The pattern is not valid: {error}. {advice}") from None
        self._search = search
        self._in_text = None
        if is_simple:
            self._in_text = compile_pattern(f"(?m){source}", ignore_case=ignore_case)

    def may_match(self, text: str) -> bool:
        with suppress(TimeoutError):
            return self._next_candidate(text, 0) is not None
        return True

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the index of each matching line, and where in the line the match starts."""
        index = 0
        start = 0
        can_skip = True
        while start < len(text):
            if can_skip:
                try:
                    position = self._next_candidate(text, start)
                except TimeoutError:
                    position = start
                    can_skip = False
                if position is None:
                    return
                index += text.count("\n", start, position)
                start = max(start, text.rfind("\n", start, position) + 1)
                if start == len(text):
                    return
            end = text.find("\n", start)
            if end < 0:
                end = len(text)
            seconds = min(self._search.deadline.remaining(), self._search.match_seconds)
            match = self._in_line.search(text[start:end], timeout=seconds, concurrent=True)
            if match:
                yield index, match.start()
            index += 1
            start = end + 1

    def check_time(self) -> None:
        self._search.deadline.remaining()

    def _next_candidate(self, text: str, start: int) -> int | None:
        if self._in_text is None:
            return start
        seconds = _WHOLE_TEXT_SECONDS + len(text) * _WHOLE_TEXT_SECONDS_PER_CHARACTER
        seconds = min(seconds, self._search.match_seconds)
        match = self._in_text.search(text, start, timeout=seconds, concurrent=True)
        if match is None:
            return None
        return match.start()


def shown_lines(blocks: Iterable[str], pattern: LinePattern, context: int) -> Iterator[ShownLine]:
    """Yield each matching line of a file, with `context` lines on either side. No line comes twice."""
    first = 1  # The number of the block's first line.
    shown = 0  # The number of the last line that was yielded.
    owed = 0  # The lines up to this number follow a match.
    earlier: list[str] = []  # The lines just before the block.
    for block in blocks:
        pattern.check_time()
        lines = earlier + block.removesuffix("\n").split("\n")
        offset = first - len(earlier)
        for index, match_start in pattern.matches(block):
            number = first + index
            after_last = range(shown + 1, min(owed + 1, number))
            before_this = range(max(shown + 1, owed + 1, number - context), number)
            for other in (*after_last, *before_this):
                yield ShownLine(other, lines[other - offset], None)
            yield ShownLine(number, lines[number - offset], match_start)
            shown = number
            owed = number + context
        for other in range(shown + 1, min(owed + 1, offset + len(lines))):
            yield ShownLine(other, lines[other - offset], None)
            shown = other
        first += block.count("\n")
        earlier = lines[max(len(lines) - context, 0) :]
