"""Runs the installed program in a pseudo-terminal, and reads its screen as a user would."""

import os
import re
import termios
import time

import pexpect
import pyte

from tests.support.program import PROGRAM

PROMPT = "❯"
PATIENCE_SECONDS = 60
KEYS = {
    "enter": "\r",
    "alt-enter": "\x1b\r",
    "tab": "\t",
    "shift-tab": "\x1b[Z",
    "esc": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
} | {f"ctrl-{letter}": chr(number) for number, letter in enumerate("abcdefghijklmnopqrstuvwxyz", 1)}


class _Screen(pyte.Screen):
    """Keeps the lines that scroll away, and answers the program's queries."""

    def __init__(self, columns, rows, reply):
        super().__init__(columns, rows)
        self.scrollback, self.write_process_input = [], reply

    def line(self, row):
        return "".join(self.buffer[row][column].data for column in range(self.columns)).rstrip()

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.line(0))
        super().index()


def _squeezed(text):
    return re.sub(r"\s+", "", text)


class Terminal:
    """Text is matched whatever its spacing, so that a wrapped line still counts."""

    def __init__(self, project, *words, columns=100, rows=40, env=None, program=PROGRAM):
        self.process = pexpect.spawn(
            program,
            list(words),
            cwd=project.root,
            env=os.environ | {"TERM": "xterm-256color", "PWD": str(project.root)} | (env or {}),
            dimensions=(rows, columns),
            encoding="utf-8",
            codec_errors="replace",
        )
        self.process.delaybeforesend = None
        self.raw = ""  # All that the program wrote, control sequences included.
        self._screen = _Screen(columns, rows, self.process.send)
        self._parser = pyte.Stream(self._screen)
        self._frame, self._ended = "", False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def screen(self):
        return "\n".join(map(self._screen.line, range(self._screen.lines))).rstrip()

    @property
    def text(self):
        """The scrollback, then the screen."""
        return "\n".join([*self._screen.scrollback, self.screen])

    @property
    def is_restored(self):
        wanted = termios.ECHO | termios.ICANON | termios.ISIG
        cooked = termios.tcgetattr(self.process.child_fd)[3] & wanted == wanted
        pasting = self.raw.rfind("\x1b[?2004h") > self.raw.rfind("\x1b[?2004l")
        return cooked and not pasting and not self._screen.cursor.hidden

    def type(self, text):
        """At an idle prompt, this returns once the text shows there."""
        echoed = self._at_idle_prompt() and text.isprintable() and text.strip()
        self.process.send(text)
        if echoed:
            self.wait_until(lambda: self._ends_at_cursor(text[-20:]), f"the echo of {text!r}")

    def paste(self, text):
        self.process.send(f"\x1b[200~{text}\x1b[201~")

    def press(self, *keys):
        """As on a real terminal, Esc with a key straight after it is Alt: wait for its effect first."""
        self.process.send("".join(KEYS[key] for key in keys))

    def enter(self, line):
        self.wait_for_prompt()
        self.type(line)
        self.press("enter")

    def hang_up(self):
        """As when the window is closed."""
        self.process.ptyproc.fileobj.close()

    def expect(self, text, times=1):
        self.wait_until(lambda: _squeezed(self.text).count(_squeezed(text)) >= times, repr(text))

    def expect_gone(self, text):
        self.wait_until(lambda: _squeezed(text) not in _squeezed(self.screen), f"{text!r} to go")

    def wait_for_prompt(self):
        self.wait_until(self._at_idle_prompt, "an empty prompt")

    def wait_exit(self):
        """The exit code, or minus the signal that ended the program."""
        self.wait_until(lambda: self._ended, "the program to exit")
        self.process.wait()
        return -self.process.signalstatus if self.process.signalstatus else self.process.exitstatus

    def wait_until(self, condition, what="a condition"):
        """Keeps reading meanwhile: a program blocks when nobody reads its terminal."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        self._read(0)
        while not (value := condition()):
            trouble = "The program exited" if self._ended else time.monotonic() > deadline and "Time ran out"
            assert not trouble, f"{trouble} while waiting for {what}. The terminal shows:\n{self.text}"
            self._read(0.05)
        return value

    def _read(self, seconds):
        while not self._ended:
            try:
                data = self.process.read_nonblocking(65_536, seconds)
            except pexpect.TIMEOUT:
                return
            except pexpect.EOF:
                self._ended = True
                return
            self.raw += data
            self._frame += data
            # As a modern terminal does, show a synchronised frame only once it is whole.
            if self._frame.rfind("\x1b[?2026h") <= self._frame.rfind("\x1b[?2026l"):
                self._parser.feed(self._frame)
                self._frame = ""
            seconds = 0

    def _at_idle_prompt(self):
        # The cursor is hidden during a turn, and while the prompt is being drawn.
        cursor = self._screen.cursor
        return not cursor.hidden and cursor.x == 2 and self._screen.line(cursor.y) == PROMPT

    def _ends_at_cursor(self, text):
        cursor = self._screen.cursor
        lines = "".join(map(self._screen.line, range(cursor.y + 1)))
        return not cursor.hidden and _squeezed(lines).endswith(_squeezed(text))
