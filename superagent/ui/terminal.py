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
    Output,
    Progress,
    Table,
    ToolFinished,
    ToolStarted,
)
from superagent.ui.keyboard import Keyboard
from superagent.ui.layout import cells, crop, table_lines, wrap
from superagent.ui.sanitize import strip_controls
from superagent.ui.screen import BUSY_MODES, USUAL_MODES, Screen
from superagent.ui.stream import Stream
from superagent.ui.tool_lines import call_line, result_lines
from superagent.ui.wording import NOTE_TINTS, PROMPT, output_text, single_line

if TYPE_CHECKING:
    from superagent.ui.markdown import MarkdownStream
    from superagent.ui.questions import Questions

FRAME_SECONDS = 0.08
PROGRESS_LINES = 5
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class TerminalConsole:
    interactive = True

    def __init__(self) -> None:
        self.stream = Stream(sys.stdout)
        self.screen = Screen(self.stream)
        self.keyboard = Keyboard()
        self._activities: list[str] = []
        self._calls: dict[str, ToolStarted] = {}
        self._last_call = self._last_detail = ""
        self._progress: deque[str] = deque(maxlen=PROGRESS_LINES)
        self._preview: list[str] = []
        self._answer_grew = self._answering = False
        self._busy_since = 0.0
        self._spinner: list[str] = []
        self._next_frame: asyncio.TimerHandle | None = None

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Work that ends within a frame never shows the spinner."""
        self._busy_since = time.monotonic()
        self._next_frame = asyncio.get_running_loop().call_later(FRAME_SECONDS, self._draw_frame)
        self.stream.write(BUSY_MODES)
        try:
            yield
        finally:
            self._next_frame.cancel()
            self._next_frame, self._spinner = None, []
            self._calls.clear()
            self._progress.clear()
            self._end_answer()
            self.screen.print(())
            self.stream.write(USUAL_MODES)

    def show(self, notice: Notice) -> None:
        match notice:
            case Activity(label, running):
                self._track(label, running)
            case AnswerText(text):
                self._markdown.add(text)
                self._answering = self._answer_grew = True
            case AnswerEnded(discarded):
                self._end_answer(discarded)
            case ToolStarted():
                self._calls[notice.call_id] = notice
                self._announce(notice)
            case ToolFinished():
                self._report(notice)
            case Progress(text) if self._calls:
                self._progress.append(strip_controls(text).expandtabs(4))
            case _:
                self._print(self._lines(notice))

    def echo(self, line: str) -> None:
        """What the user entered, as it stays in the scrollback."""
        lines = wrap(strip_controls(line), self.stream.size.columns - 2, split_words=False)
        text = "\n  ".join(self.stream.paint(part, "bold") for part in lines)
        self._print([*self.screen.gap, f"{self.stream.paint(PROMPT, 'cyan')} {text}"])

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
        if not notice.syntax:
            return [part for line in output_text(notice, stream).split("\n") for part in self._fitted(line)]
        if notice.syntax == "diff" or not stream.colour:
            return [output_text(notice, stream)]
        from superagent.ui.markdown import highlight

        return highlight(notice.text, notice.syntax, stream)

    def _fitted(self, line: str) -> list[str]:
        width = self.stream.size.columns
        return [line] if cells(strip_controls(line)) <= width else wrap(line, width, split_words=False)

    def _track(self, label: str, running: bool) -> None:
        if running:
            self._activities.insert(0, label)
        elif label in self._activities:
            self._activities.remove(label)

    def _announce(self, call: ToolStarted) -> None:
        self._print([*self.screen.gap, call_line(call, self.stream)])
        self._last_call = call.call_id

    def _report(self, result: ToolFinished) -> None:
        call = self._calls.pop(result.call_id, None)
        if call and self._last_call != call.call_id:
            self._announce(call)  # Calls that run side by side end in any order.
        self._progress.clear()
        self._print(result_lines(result, self.stream, with_diff=result.diff not in self._last_detail))
        self._last_detail = ""

    @cached_property
    def _markdown(self) -> MarkdownStream:
        from superagent.ui.markdown import MarkdownStream

        return MarkdownStream(self.stream)

    def _end_answer(self, discarded: bool = False) -> None:
        if self._answering:
            lines, self._preview = self._markdown.finish(), []
            self._answering = self._answer_grew = False
            self._print([] if discarded else self._spaced(lines))
            self._print(self.screen.gap)

    def _spaced(self, blocks: list[str]) -> list[str]:
        return blocks and [*self.screen.gap, *blocks[1:]]

    def _print(self, lines: Sequence[str]) -> None:
        self.screen.print(lines, [*self._preview, *self._spinner])

    def _draw_frame(self) -> None:
        started, final = time.monotonic(), list[str]()
        if self._answer_grew:
            final, self._preview = self._markdown.advance()
            self._answer_grew = False
        self._spinner = self._spinner_lines(started - self._busy_since)
        self._print(self._spaced(final))
        # However long an unfinished block grows, drawing takes a fifth of the time at most.
        pause = max(FRAME_SECONDS, 4 * (time.monotonic() - started))
        self._next_frame = asyncio.get_running_loop().call_later(pause, self._draw_frame)

    def _spinner_lines(self, seconds: float) -> list[str]:
        paint, width = self.stream.paint, self.stream.size.columns - 3
        labels = [*self._activities, *(call.name for call in self._calls.values()), "Working"]
        label = crop(single_line(labels[0]), width)
        hint = f" · {seconds:.0f}s · Esc interrupts"
        mark = paint(_SPINNER[int(seconds / FRAME_SECONDS) % len(_SPINNER)], "cyan")
        lines = [paint(crop(f"    {line}", width), "dim") for line in self._progress]
        lines += ["", f"{mark} {label}{paint(hint, 'dim') if cells(label + hint) <= width else ''}"]
        if typed := " ".join(strip_controls(self.keyboard.typed_ahead).split()):
            lines.append(paint(crop(f"» {typed[-width:]}", width + 2), "dim"))
        return lines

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
                self.stream.write(BUSY_MODES if self._next_frame else "")

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> str | None:
        return await self._questions.ask(question, default, secret)

    async def choose(
        self, question: str, choices: Sequence[Choice], detail: Output | None = None
    ) -> str | None:
        self._last_detail = detail.text if detail else self._last_detail
        return await self._questions.choose(question, choices, detail)

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        return await self._questions.choose_many(question, choices)
