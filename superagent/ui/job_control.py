"""Hands the terminal back to the shell when the program is stopped, and takes it again after `fg`."""

import asyncio
import signal
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from superagent.ui.screen import BUSY_MODES, USUAL_MODES
from superagent.ui.terminal import TerminalConsole


@contextmanager
def owning_terminal(console: TerminalConsole) -> Iterator[None]:
    """Listen to the keyboard during the block, across any stop."""
    loop = asyncio.get_running_loop()
    keyboard = console.keyboard
    descriptor = keyboard.input.fileno()
    line_mode = termios.tcgetattr(descriptor)

    def stop() -> None:
        if keyboard.application:
            keyboard.application.renderer.erase()
        console.screen.print(())
        console.stream.write(USUAL_MODES)
        with suppress(termios.error):
            termios.tcsetattr(descriptor, termios.TCSANOW, line_mode)
        loop.remove_signal_handler(signal.SIGTSTP)
        loop.remove_signal_handler(signal.SIGCONT)
        signal.raise_signal(signal.SIGTSTP)  # This returns when the program is continued.
        handle_signals()
        resume()

    def resume() -> None:
        with suppress(termios.error):
            termios.tcsetattr(descriptor, termios.TCSANOW, key_mode)
        if keyboard.application:
            keyboard.application.renderer.erase()
            keyboard.application.invalidate()
        elif console.is_busy:
            console.stream.write(BUSY_MODES)

    def continued() -> None:
        """SIGSTOP gives no warning, and the shell has written below what we drew."""
        console.screen.forget_footer()
        resume()

    def handle_signals() -> None:
        loop.add_signal_handler(signal.SIGTSTP, stop)
        loop.add_signal_handler(signal.SIGCONT, continued)

    with keyboard.listening():
        key_mode = termios.tcgetattr(descriptor)
        handle_signals()
        try:
            yield
        finally:
            loop.remove_signal_handler(signal.SIGTSTP)
            loop.remove_signal_handler(signal.SIGCONT)
