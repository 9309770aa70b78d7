"""The REPL's console: streamed Markdown, tool lines, a spinner and questions."""

from __future__ import annotations

import asyncio
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from superagent.core.console import (
    Activity,
    AnswerEnded,
    AnswerText,
    Choice,
    Note,
    Notice,
    OpenLine,
    Output,
    Progress,
    ReasoningText,
    Table,
    ToolFinished,
    ToolStarted,
    WholeResult,
)
from superagent.ui.keyboard import Keyboard
from superagent.ui.layout import cells, crop, table_lines, wrap
from superagent.ui.reasoning import ReasoningLines
from superagent.ui.sanitize import strip_controls
from superagent.ui.screen import BUSY_MODES, USUAL_MODES, Screen
from superagent.ui.shown_progress import ShownProgress
from superagent.ui.stream import Stream
from superagent.ui.tool_lines import call_line, result_lines
from superagent.ui.wording import NOTE_TINTS, PROMPT, output_text, shell_line_of, single_line

if TYPE_CHECKING:
    from superagent.ui.markdown import MarkdownStream
    from superagent.ui.questions import Questions

FRAME_SECONDS = 0.08
PROGRESS_LINES = 5
_LONGEST_PROGRESS = 1_000
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def _progress_text(line: str) -> str:
    return strip_controls(line[:_LONGEST_PROGRESS]).expandtabs(4)


class TerminalConsole:
    interactive = True

    def __init__(self) -> None:
        self.stream = Stream(sys.stdout)
        self.screen = Screen(self.stream)
        self.keyboard = Keyboard()
        self._activities: list[str] = []
        self._calls: dict[str, ToolStarted] = {}
        self._last_call_id = ""
        self._last_result: ToolFinished | None = None
        # A shell call stays in the footer until something follows, since its question shows the command too.
        self._unprinted_call: ToolStarted | None = None
        self._open_line = ""
        self._last_detail = ""  # What the last question showed, so that a diff is not shown twice.
        self._shown = ShownProgress()
        self._progress: deque[str] = deque(maxlen=PROGRESS_LINES)
        self._preview: list[str] = []
        self._reasoning = ReasoningLines(self.stream)
        self._is_reasoning = False
        self._answering = False
        self._answer_grew = False  # Since the last frame.
        self._busy_since = 0.0
        self._spinner: list[str] = []
        self._call_rows = 0  # How many of those lines belong to the running call.
        self._next_frame: asyncio.TimerHandle | None = None

    @property
    def is_busy(self) -> bool:
        return self._next_frame is not None

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Show the spinner during the block, unless it ends within one frame."""
        self._busy_since = time.monotonic()
        self._next_frame = asyncio.get_running_loop().call_later(FRAME_SECONDS, self._draw_frame)
        self.stream.write(BUSY_MODES)
        try:
            yield
        finally:
            self._next_frame.cancel()
            self._next_frame = None
            self._spinner = []
            self._print_unprinted_call()
            self._print(self._progress_lines())  # What an interrupted command had written.
            self._calls.clear()
            self._clear_progress()
            self._end_answer()
            self.screen.print(())
            self.stream.write(USUAL_MODES)

    def show(self, notice: Notice) -> None:
        match notice:
            case Activity(label, running):
                self._track_activity(label, running)
            case ReasoningText(text):
                self._add_reasoning(text)
            case AnswerText(text):
                self._end_reasoning()
                self._markdown.add(text)
                self._answering = True
                self._answer_grew = True
            case AnswerEnded(discarded):
                self._end_answer(discarded)
            case ToolStarted():
                self._calls[notice.call_id] = notice
                self._print_unprinted_call()
                if shell_line_of(notice):
                    self._unprinted_call = notice
                else:
                    self._show_call(notice)
            case OpenLine(text):
                self._open_line = _progress_text(text)
            case ToolFinished():
                self._show_result(notice)
            case Progress(text) if self._calls:
                self._progress.append(_progress_text(text))
                self._open_line = ""
            case _:
                self._print(self._lines(self._shown.without_repeats(notice)))

    def echo(self, line: str) -> None:
        """Print what the user entered, so that it stays in the scrollback."""
        self._shown = ShownProgress()
        lines = wrap(strip_controls(line), self.stream.size.columns - 2, split_words=False)
        text = "\n  ".join(self.stream.paint(part, "bold") for part in lines)
        self._print([*self.screen.gap, f"{self.stream.paint(PROMPT, 'cyan')} {text}"])

    def show_last_output(self) -> None:
        """Print the last tool's result in full."""
        if self._last_result is None:
            self.show(Note("No tool has run yet."))
            return
        result = WholeResult(*self._last_result)
        title = call_line(ToolStarted(result.call_id, result.name, {}), self.stream)
        self._print([*self.screen.gap, title, *result_lines(result, self.stream, with_diff=True)])

    def _lines(self, notice: Note | Output | Table | Progress) -> list[str]:
        stream = self.stream
        match notice:
            case Table():
                return table_lines(notice, stream)
            case Note(text, level):
                lines = wrap(stream.safe(text.rstrip()), stream.size.columns, split_words=False)
                return [stream.paint(line, NOTE_TINTS[level]) for line in lines]
            case Progress(text):
                return [stream.paint(stream.safe(text.rstrip()), "dim")]
        return self._output_lines(notice)

    def _output_lines(self, output: Output) -> list[str]:
        stream = self.stream
        if not output.syntax:
            lines = []
            for line in output_text(output, stream).split("\n"):
                lines += self._wrap_if_too_wide(line)
            return lines
        if output.syntax == "diff" or not stream.colour:
            return [output_text(output, stream)]
        from superagent.ui.markdown import highlight

        return highlight(output.text, output.syntax, stream)

    def _wrap_if_too_wide(self, line: str) -> list[str]:
        width = self.stream.size.columns
        if cells(strip_controls(line)) <= width:
            return [line]
        return wrap(line, width, split_words=False)

    def _track_activity(self, label: str, running: bool) -> None:
        if running:
            self._activities.insert(0, label)
        elif label in self._activities:
            self._activities.remove(label)

    def _show_call(self, call: ToolStarted) -> None:
        self._print([*self.screen.gap, call_line(call, self.stream)])
        self._last_call_id = call.call_id

    def _print_unprinted_call(self) -> None:
        call = self._unprinted_call
        self._unprinted_call = None
        if call:
            self._show_call(call)

    def _clear_progress(self) -> None:
        self._progress.clear()
        self._open_line = ""
        self._spinner = self._spinner[self._call_rows :]
        self._call_rows = 0

    def _show_result(self, result: ToolFinished) -> None:
        self._clear_progress()
        self._print_unprinted_call()
        call = self._calls.pop(result.call_id, None)
        if call and self._last_call_id != call.call_id:
            self._show_call(call)  # Calls that run side by side end in any order.
        diff_was_shown = result.diff in self._last_detail
        self._print(result_lines(result, self.stream, with_diff=not diff_was_shown))
        self._last_detail = ""
        self._last_result = result

    @cached_property
    def _markdown(self) -> MarkdownStream:
        from superagent.ui.markdown import MarkdownStream

        return MarkdownStream(self.stream)

    def _add_reasoning(self, text: str) -> None:
        lines = self._reasoning.add(text)
        if not self._is_reasoning:
            self._is_reasoning = True
            lines = [*self.screen.gap, *lines]
        if lines:
            self._print(lines)

    def _end_reasoning(self) -> None:
        if self._is_reasoning:
            self._is_reasoning = False
            self._print(self._reasoning.finish())

    def _end_answer(self, discarded: bool = False) -> None:
        self._end_reasoning()
        if not self._answering:
            return
        lines = self._markdown.finish()
        self._preview = []
        self._answering = False
        self._answer_grew = False
        if discarded:
            lines = []
        self._print_blocks(lines)
        self._print(self.screen.gap)

    def _print_blocks(self, lines: list[str]) -> None:
        """Print rendered Markdown. Its first line is blank, and is left out after another blank line."""
        if lines:
            lines = [*self.screen.gap, *lines[1:]]
        self._print(lines)

    def _print(self, lines: Sequence[str]) -> None:
        if lines and self._unprinted_call:
            self._spinner = []  # It holds the call's line until the next frame.
            self._print_unprinted_call()
        self.screen.print(lines, [*self._reasoning.preview, *self._preview, *self._spinner])

    def _draw_frame(self) -> None:
        started = time.monotonic()
        final: list[str] = []
        if self._answer_grew:
            final, self._preview = self._markdown.advance()
            self._answer_grew = False
        self._spinner = self._spinner_lines(started - self._busy_since)
        self._print_blocks(final)
        # However long an unfinished block grows, drawing takes a fifth of the time at most.
        pause = max(FRAME_SECONDS, 4 * (time.monotonic() - started))
        self._next_frame = asyncio.get_running_loop().call_later(pause, self._draw_frame)

    def _spinner_lines(self, seconds: float) -> list[str]:
        """Return the running tool's latest output, the spinner, and what the user has typed meanwhile."""
        paint = self.stream.paint
        width = self.stream.size.columns - 3
        lines = self._progress_lines()
        if self._unprinted_call:
            lines = [*self.screen.gap, call_line(self._unprinted_call, self.stream), *lines]
        self._call_rows = len(lines)
        lines.append("")

        frame = int(seconds / FRAME_SECONDS) % len(_SPINNER)
        label = crop(single_line(self._spinner_label()), width)
        spinner = f"{paint(_SPINNER[frame], 'cyan')} {label}"
        hint = f" · {seconds:.0f}s · Esc interrupts"
        if cells(label + hint) <= width:
            spinner += paint(hint, "dim")
        lines.append(spinner)

        typed = " ".join(strip_controls(self.keyboard.typed_ahead).split())
        if typed:
            lines.append(paint(crop(f"» {typed[-width:]}", width + 2), "dim"))
        return lines

    def _progress_lines(self) -> list[str]:
        lines = list(self._progress)
        if self._open_line:
            lines.append(self._open_line)
        width = self.stream.size.columns - 3
        return [self.stream.paint(crop(f"    {line}", width), "dim") for line in lines[-PROGRESS_LINES:]]

    def _spinner_label(self) -> str:
        if self._activities:
            return self._activities[0]
        if self._calls:
            oldest_call = next(iter(self._calls.values()))
            return oldest_call.name
        return "Working"

    @cached_property
    def _questions(self) -> Questions:
        from superagent.ui.questions import Questions

        return Questions(self.stream, self.keyboard, self._screen_for_question)

    @contextmanager
    def _screen_for_question(self) -> Iterator[None]:
        with self.screen.held():
            self.stream.write(USUAL_MODES)
            try:
                yield
            finally:
                self._spinner = []
                if self._next_frame:
                    self.stream.write(BUSY_MODES)

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> str | None:
        return await self._questions.ask(question, default, secret)

    async def choose(
        self, question: str, choices: Sequence[Choice], detail: Output | None = None
    ) -> str | None:
        if detail:
            self._last_detail = detail.text
        call = self._unprinted_call
        if call and detail and detail.syntax == "bash":
            self._unprinted_call = call._replace(args={})
        self._clear_progress()
        self._print_unprinted_call()
        return await self._questions.choose(question, choices, detail)

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        return await self._questions.choose_many(question, choices)
