"""Owns standard input. Keys go to the prompt or question that is open, or else wait for the next prompt."""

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

from superagent.ui.key_codes import learn_key_codes
from superagent.ui.pastes import Pastes
from superagent.ui.stream import Stream
from superagent.ui.typed_lines import typed_lines

# Esc is also the first byte of arrows and Alt keys, so it counts only when nothing follows this soon.
ESCAPE_SECONDS = 0.05
TYPING_PAUSE_SECONDS = 1.0

Result = TypeVar("Result")


def inline_output(stream: Stream) -> Output:
    """Return an output for prompt_toolkit that draws in place, below what is already on the screen."""
    depth = ColorDepth.ANSI_COLORS_ONLY if stream.colour else ColorDepth.MONOCHROME
    output = Vt100_Output.from_pty(stream.file, default_color_depth=depth, enable_bell=False)
    # Nothing is anchored to the bottom of the screen, so nothing need wait for a cursor position report.
    output.enable_cpr = False
    return output


class Keyboard:
    def __init__(self) -> None:
        learn_key_codes()
        self.input = create_input(sys.stdin)
        self.pastes = Pastes()
        self.application: Application[Any] | None = None  # The prompt or question that is open.
        self.shortcuts: dict[str, Callable[[], None]] = {}  # Keys that act at once during a turn.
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
        """Raise SIGINT, which a terminal in raw mode does not do on Ctrl+C."""
        signal.raise_signal(signal.SIGINT)

    @property
    def typed_ahead(self) -> str:
        """The text that waits for the next prompt."""
        return " ⏎ ".join(line.text for line in typed_lines(self._kept))

    def take_line(self, is_wanted: Callable[[str], bool]) -> str | None:
        """Remove and return the first line that Enter has ended. An unwanted one waits for the prompt."""
        line = next(typed_lines(self._kept))
        if not line.is_entered or not line.is_exact or not is_wanted(line.text):
            return None
        del self._kept[: line.key_count]
        return line.text

    def keep(self, press: KeyPress) -> None:
        """Keep a key press for the next prompt."""
        self._store(press)
        self.note_typing()

    def _store(self, press: KeyPress) -> None:
        if press.key == Keys.BracketedPaste:
            press = KeyPress(press.key, self.pastes.shorten(press.data))
        self._kept.append(press)

    def discard_last(self, count: int) -> None:
        del self._kept[-count:]

    def note_typing(self) -> None:
        self._typed_at = time.monotonic()

    def note_line_sent(self) -> None:
        self._typed_at = -TYPING_PAUSE_SECONDS

    async def wait_for_pause(self) -> None:
        """Wait until the user stops typing, so that they do not answer a question without having seen it."""
        while True:
            while self._has_input():
                self._read()
            remaining = self._typed_at + TYPING_PAUSE_SECONDS - time.monotonic()
            if remaining <= 0:
                return
            await asyncio.sleep(remaining)

    def _has_input(self) -> bool:
        if self.input.closed:
            return False
        readable, _, _ = select.select([self.input.fileno()], [], [], 0)
        return bool(readable)

    async def run(self, application: Application[Result], *, with_kept_keys: bool = False) -> Result:
        """Run a prompt or a question, and keep the keys that it leaves unread."""
        if with_kept_keys:
            store_typeahead(self.input, self._kept)
            self._kept = []
        self._stop_escape_timer()
        _configure(application)
        self.application = application
        try:
            return await application.run_async(handle_sigint=False, set_exception_handler=False)
        finally:
            self.application = None
            self._handle(get_typeahead(self.input), just_typed=False)

    def _read(self) -> None:
        self._handle(self.input.read_keys())
        self._stop_escape_timer()
        self._escape_timer = asyncio.get_running_loop().call_later(ESCAPE_SECONDS, self._flush)

    def _flush(self) -> None:
        self._handle(self.input.flush_keys())

    def _stop_escape_timer(self) -> None:
        if self._escape_timer:
            self._escape_timer.cancel()

    def _handle(self, presses: list[KeyPress], *, just_typed: bool = True) -> None:
        for press in presses:
            if press.key == Keys.ControlC:
                self.interrupt()
            elif press.key == Keys.Escape and press is presses[-1]:
                self.on_escape()
            elif just_typed and press.key in self.shortcuts:
                self.shortcuts[press.key]()
            elif press.key != Keys.ControlZ:  # Kept, it would suspend the program at some later time.
                self._store(press)
                if just_typed:
                    self.note_typing()


def _configure(application: Application[Any]) -> None:
    application.erase_when_done = True
    application.ttimeoutlen = ESCAPE_SECONDS
    application.timeoutlen = ESCAPE_SECONDS
    application.terminal_size_polling_interval = None  # SIGWINCH tells of a resize.
