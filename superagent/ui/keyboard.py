"""The one owner of standard input. It lends the keys to the prompt or a question, and keeps the rest."""

import asyncio
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from prompt_toolkit.application import Application
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import ColorDepth, Output
from prompt_toolkit.output.vt100 import Vt100_Output

from superagent.ui.stream import Stream

# Esc is also the first byte of arrows and Alt keys, so it counts only when nothing follows this soon.
ESCAPE_SECONDS = 0.05
TYPING_PAUSE_SECONDS = 1.0

Result = TypeVar("Result")


def inline_output(stream: Stream) -> Output:
    """Nothing is anchored to the bottom of the screen, so nothing waits for a cursor position report."""
    depth = ColorDepth.ANSI_COLORS_ONLY if stream.colour else ColorDepth.MONOCHROME
    output = Vt100_Output.from_pty(stream.file, default_color_depth=depth, enable_bell=False)
    output.enable_cpr = False
    return output


class Keyboard:
    def __init__(self) -> None:
        self.input = create_input(sys.stdin)
        self.on_escape: Callable[[], None] = lambda: None
        self._kept: list[KeyPress] = []
        self._typed_at = -TYPING_PAUSE_SECONDS
        self._escape_timer: asyncio.TimerHandle | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        with self.input.raw_mode(), self.input.attach(self._read):
            try:
                yield
            finally:
                self._stop_escape_timer()

    @staticmethod
    def interrupt() -> None:
        """A terminal in raw mode does not turn Ctrl+C into the signal."""
        signal.raise_signal(signal.SIGINT)

    @property
    def typed_ahead(self) -> str:
        characters: list[str] = []
        for press in self._kept:
            if press.key == Keys.Backspace:
                del characters[-1:]
            elif press.key == Keys.Enter:
                characters += " ⏎ "
            elif press.key == Keys.BracketedPaste or not isinstance(press.key, Keys):
                characters += press.data
        return "".join(characters)

    def keep(self, press: KeyPress) -> None:
        """For the next prompt."""
        self._kept.append(press)
        self.note_typing()

    def take_back(self, presses: int) -> None:
        del self._kept[-presses:]

    def note_typing(self) -> None:
        self._typed_at = time.monotonic()

    def note_line_sent(self) -> None:
        self._typed_at = -TYPING_PAUSE_SECONDS

    async def wait_for_pause(self) -> None:
        """Someone in the middle of a sentence would answer a question without having seen it."""
        while True:
            while not self.input.closed and select.select([self.input.fileno()], [], [], 0)[0]:
                self._read()
            remaining = self._typed_at + TYPING_PAUSE_SECONDS - time.monotonic()
            if remaining <= 0:
                return
            await asyncio.sleep(remaining)

    async def lend(self, application: Application[Result], *, with_kept_keys: bool = False) -> Result:
        if with_kept_keys:
            store_typeahead(self.input, self._kept)
            self._kept = []
        self._stop_escape_timer()
        _tune(application)
        try:
            return await application.run_async(handle_sigint=False, set_exception_handler=False)
        finally:
            self._take(get_typeahead(self.input), fresh=False)

    def _read(self) -> None:
        self._take(self.input.read_keys())
        self._stop_escape_timer()
        self._escape_timer = asyncio.get_running_loop().call_later(
            ESCAPE_SECONDS, lambda: self._take(self.input.flush_keys())
        )

    def _stop_escape_timer(self) -> None:
        if self._escape_timer:
            self._escape_timer.cancel()

    def _take(self, presses: list[KeyPress], *, fresh: bool = True) -> None:
        for press in presses:
            if press.key == Keys.ControlC:
                self.interrupt()
            elif press.key == Keys.Escape and press is presses[-1]:
                self.on_escape()
            elif press.key != Keys.ControlZ:  # Kept, it would suspend the program at some later time.
                self._kept.append(press)
                if fresh:
                    self.note_typing()


def _tune(application: Application[Any]) -> None:
    application.erase_when_done = True
    application.ttimeoutlen = application.timeoutlen = ESCAPE_SECONDS
    application.terminal_size_polling_interval = None  # SIGWINCH tells of a resize.
