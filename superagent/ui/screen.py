"""Lines that stay, and below them a footer that is redrawn in place."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from superagent.ui.stream import Stream

# The terminal shows a frame whole, if it knows how, so nothing flickers.
_BEGIN_FRAME = "\x1b[?2026h"
_END_FRAME = "\x1b[?2026l"
_NO_WRAP = "\x1b[?7l"
_WRAP = "\x1b[?7h"
_ERASE_LINE = "\x1b[2K"
_ERASE_BELOW = "\x1b[J"
# No cursor, and a paste arrives marked as one, so that its line breaks submit nothing.
BUSY_MODES = "\x1b[?25l\x1b[?2004h"
USUAL_MODES = "\x1b[?2004l\x1b[?25h"


class Screen:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.make_room: Callable[[], None] | None = None  # Set while the prompt is drawn.
        self._footer: list[str] = []
        self._held: list[str] | None = None
        self._after_gap = True

    def print(self, lines: Sequence[str], footer: Sequence[str] = ()) -> None:
        """Add lines to the scrollback, and replace the footer below them."""
        if self._held is not None:
            self._held += lines
            return
        # The cursor cannot go back to a line that has scrolled away.
        max_footer_lines = max(self.stream.size.lines - 2, 1)
        footer = list(footer[-max_footer_lines:])
        if not lines and footer == self._footer:
            return
        if self.make_room:
            self.make_room()
        frame = self._frame(lines, footer)
        self._footer = footer
        if lines:
            self._after_gap = not lines[-1]
        self.stream.write(frame)

    def _frame(self, lines: Sequence[str], footer: Sequence[str]) -> str:
        parts = [_BEGIN_FRAME]
        if self._footer:
            parts.append(f"\r\x1b[{len(self._footer)}A")  # Up to the start of the old footer.
        if lines:
            parts.append(_ERASE_BELOW)
            parts += [f"{line}\n" for line in lines]
        parts.append(_NO_WRAP)
        parts += [f"{_ERASE_LINE}{line}\n" for line in footer]
        parts += [_WRAP, _ERASE_BELOW, _END_FRAME]
        return "".join(parts)

    def forget_footer(self) -> None:
        """Draw the next footer where the cursor is, since another program has moved it."""
        self._footer = []

    @property
    def gap(self) -> list[str]:
        """One blank line, unless there is one already."""
        return [] if self._after_gap else [""]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold back new lines, so that nothing comes between a question and what it asks about."""
        self.print(())
        held: list[str] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            self._after_gap = False
            self.print(held)
