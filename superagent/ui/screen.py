"""Lines that stay, and below them a footer that is redrawn in place."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from superagent.ui.stream import Stream

# The terminal shows a frame whole, if it knows how, so nothing flickers.
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"
_ERASE_LINE, _ERASE_BELOW = "\x1b[2K", "\x1b[J"
# No cursor, and a paste arrives marked as one, so that its line breaks submit nothing.
BUSY_MODES, USUAL_MODES = "\x1b[?25l\x1b[?2004h", "\x1b[?2004l\x1b[?25h"


class Screen:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.make_room: Callable[[], None] | None = None  # Set while the prompt is drawn.
        self._footer: list[str] = []
        self._held: list[str] | None = None
        self._after_gap = True

    def print(self, lines: Sequence[str], footer: Sequence[str] = ()) -> None:
        if self._held is not None:
            self._held += lines
            return
        # The cursor cannot go back to a line that has scrolled away.
        footer = list(footer[-max(self.stream.size.lines - 2, 1) :])
        if not lines and footer == self._footer:
            return
        if self.make_room:
            self.make_room()
        frame = [f"\r\x1b[{len(self._footer)}A" if self._footer else ""]
        if lines:
            frame += [_ERASE_BELOW, *(f"{line}\n" for line in lines)]
            self._after_gap = not lines[-1]
        frame += [_NO_WRAP, *(f"{_ERASE_LINE}{line}\n" for line in footer), _WRAP, _ERASE_BELOW]
        self._footer = footer
        self.stream.write("".join([_BEGIN_FRAME, *frame, _END_FRAME]))

    @property
    def gap(self) -> list[str]:
        """One blank line, unless there is one already."""
        return [] if self._after_gap else [""]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Nothing may come between a question and what it asks about."""
        self.print(())
        held: list[str] = []
        self._held = held
        try:
            yield
        finally:
            self._held, self._after_gap = None, False
            self.print(held)
