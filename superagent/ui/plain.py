"""The console for one-shot runs, subcommands, pipes and the daemon: results on stdout, the rest on stderr."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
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
from superagent.core.text import JsonObject, clean_json
from superagent.ui.layout import crop, table_lines
from superagent.ui.sanitize import strip_controls
from superagent.ui.shown_progress import ShownProgress
from superagent.ui.stream import Stream, is_dumb_terminal, is_terminal
from superagent.ui.wording import (
    NOTE_TINTS,
    call_arguments,
    is_shell_result,
    output_text,
    shell_line_of,
    single_line,
)

if TYPE_CHECKING:
    from superagent.ui.line_questions import LineQuestions
    from superagent.ui.questions import Questions
    from superagent.ui.reasoning import ReasoningLines

RESULT_VERSION = 1
ENDING_LINES = 6

_ERASE_REST_OF_LINE = "\x1b[K"
_JSON_TYPES: dict[type, str] = {
    AnswerText: "text",
    ReasoningText: "reasoning",
    AnswerEnded: "text_end",
    ToolStarted: "tool_call",
    ToolFinished: "tool_result",
    Note: "note",
    Output: "output",
    Table: "table",
    Progress: "progress",
}


class PlainConsole:
    def __init__(self, output_format: str = "text", *, show_answers: bool = False, ask: bool = True) -> None:
        self._format = output_format
        self._show_answers = show_answers
        self._out = Stream(sys.stdout)
        self._err = Stream(sys.stderr)
        self._interactive = ask and is_terminal(sys.stdin) and self._err.is_terminal
        self._pieces: list[str] = []
        self._narration = ""  # An answer that has ended. It was the final one unless more follows.
        self._outputs: list[str] = []
        self._shown = ShownProgress()
        self._line_shown = ""  # The last call's shell line, if it was shown whole.

    @property
    def interactive(self) -> bool:
        return self._interactive

    def show(self, notice: Notice) -> None:
        if isinstance(notice, Activity) and notice.is_progress_bar:
            self._draw_progress_bar(notice)
        if isinstance(notice, Activity | OpenLine):
            return
        if isinstance(notice, WholeResult):
            notice = Output(self._shown.unseen_lines(notice.text))
        if self._format == "stream-json":
            self._print_json({"type": _JSON_TYPES[type(notice)]} | notice._asdict())
        elif isinstance(notice, ToolFinished) and is_shell_result(notice):
            notice = self._shell_ending(notice)
        else:
            notice = self._shown.without_repeats(notice)
        is_error = isinstance(notice, Note) and notice.level == "error"
        if isinstance(notice, Output | Table):
            self._show_output(notice)
        elif self._format != "stream-json" or is_error:
            self._show_progress(notice)

    def _draw_progress_bar(self, bar: Activity) -> None:
        """Draw it in place, or erase it. A log or a pipe gets none."""
        err = self._err
        if not err.is_terminal or is_dumb_terminal():
            return
        text = ""
        if bar.running:
            text = crop(single_line(bar.label), err.size.columns - 1)
        err.write(f"\r{text}{_ERASE_REST_OF_LINE}")

    def _shell_ending(self, result: ToolFinished) -> ToolFinished:
        """Keep a command's last lines, without those that were shown as it ran."""
        last_lines = result.text.split("\n")[-ENDING_LINES:]
        # The first line of a failure is always kept, so an empty one takes that place.
        ending = self._shown.without_repeats(result._replace(text="\n".join(["", *last_lines])))
        return ending._replace(text=ending.text.strip())

    def finish(self, result: JsonObject) -> None:
        """End a one-shot run. A command's result is all that it showed."""
        if self._format != "text":
            record = {"type": "result", "version": RESULT_VERSION} | result
            if self._outputs and not result["from_model"]:
                record["result"] = "\n".join(self._outputs)
            self._print_json(record)
        elif result["from_model"] and result["result"]:
            self._out.print(output_text(Output(result["result"]), self._out))

    def _print_json(self, value: JsonObject) -> None:
        self._out.print(json.dumps(clean_json(value)))

    def _show_output(self, notice: Output | Table) -> None:
        if isinstance(notice, Table):
            lines = table_lines(notice, self._out)
        else:
            lines = [output_text(notice, self._out)]
        if self._format != "text":
            self._outputs += [strip_controls(line) for line in lines]
        elif lines:
            self._out.print("\n".join(lines))

    def _show_progress(self, notice: Notice) -> None:
        err = self._err
        match notice:
            case AnswerText(text):
                self._print_narration()
                self._pieces.append(text)
            case ReasoningText(text):
                self._print_narration()
                self._print_reasoning(self._reasoning.add(text))
            case AnswerEnded(discarded):
                self._print_reasoning(self._reasoning.finish())
                self._end_answer(discarded)
            case Note(text, level):
                err.print(err.paint(err.safe(text.rstrip()), NOTE_TINTS[level]))
            case Progress(text):
                err.print(err.safe(text.rstrip()))
            case ToolStarted(name=name):
                self._print_narration()
                err.print(err.paint(f"● {single_line(name)} {call_arguments(notice)}".rstrip(), "dim"))
                self._line_shown = ""
                if shell_line_of(notice) == call_arguments(notice):
                    self._line_shown = shell_line_of(notice)
            case ToolFinished(text=text, is_error=True) if is_shell_result(notice):
                ending = "\n    ".join(single_line(line) for line in text.split("\n"))
                err.print(err.paint(f"  ✗ {ending}", "red"))
            case ToolFinished(text=text, is_error=True):
                err.print(err.paint(f"  ✗ {single_line(text)}", "red"))

    def _end_answer(self, discarded: bool) -> None:
        answer = "".join(self._pieces).strip()
        self._pieces.clear()
        if discarded or not answer:
            return
        if self._show_answers:
            self._out.print(self._out.safe(answer))
        else:
            self._narration = answer

    @cached_property
    def _reasoning(self) -> ReasoningLines:
        from superagent.ui.reasoning import ReasoningLines

        return ReasoningLines(self._err)

    def _print_reasoning(self, lines: list[str]) -> None:
        if lines:
            self._err.print("\n".join(lines))

    def _print_narration(self) -> None:
        if self._narration:
            self._err.print(self._err.safe(self._narration))
            self._narration = ""

    @cached_property
    def _questions(self) -> Questions | LineQuestions:
        if is_dumb_terminal():
            from superagent.ui.line_questions import LineQuestions

            return LineQuestions(self._err)
        from superagent.ui.questions import Questions

        return Questions(self._err)

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> str | None:
        if not self.interactive:
            return None
        return await self._questions.ask(question, default, secret)

    async def choose(
        self, question: str, choices: Sequence[Choice], detail: Output | None = None
    ) -> str | None:
        if not self.interactive:
            return None
        if detail and detail.text == self._line_shown and detail.text.isprintable():
            detail = None
        return await self._questions.choose(question, choices, detail)

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        if not self.interactive:
            return None
        return await self._questions.choose_many(question, choices)
