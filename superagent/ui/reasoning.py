"""Turns the streamed pieces of a model's reasoning into dimmed lines."""

from superagent.ui.layout import wrap
from superagent.ui.sanitize import strip_controls
from superagent.ui.stream import Stream


class ReasoningLines:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._unfinished = ""

    def add(self, piece: str) -> list[str]:
        """Return the lines that this piece completes."""
        text = self._unfinished + strip_controls(piece).expandtabs(4)
        *lines, last = wrap(text, self._stream.size.columns - 1)
        if last and text.endswith(" ") and not last.endswith(" "):
            last += " "
        self._unfinished = last
        return self._dimmed(lines)

    @property
    def preview(self) -> list[str]:
        """The line that is still growing, if any."""
        if not self._unfinished.strip():
            return []
        return self._dimmed([self._unfinished.rstrip()])

    def finish(self) -> list[str]:
        """Return the last line, and start afresh."""
        lines = self.preview
        self._unfinished = ""
        return lines

    def _dimmed(self, lines: list[str]) -> list[str]:
        return [self._stream.paint(line, "dim") for line in lines]
