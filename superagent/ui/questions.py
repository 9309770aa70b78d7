"""Questions, drawn by questionary. Each leaves one line behind that says how it ended."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import questionary
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent, merge_key_bindings

from superagent.core.console import Choice, Output
from superagent.ui.keyboard import Keyboard, inline_output
from superagent.ui.layout import cells, pad, wrap
from superagent.ui.sanitize import reveal_controls
from superagent.ui.stray_typing import guard_against_typing
from superagent.ui.stream import Stream
from superagent.ui.wording import detail_text

_STYLE = {
    "qmark": "fg:ansiyellow bold",
    "answer": "fg:ansicyan nobold",
    "pointer": "fg:ansicyan bold",
    "highlighted": "fg:ansicyan",
    "selected": "fg:ansigreen noreverse",
    "instruction": "fg:ansibrightblack",
}
# The width of what questionary draws before a row.
_SELECT_MARGIN = 3
_CHECKBOX_MARGIN = 5


class Questions:
    def __init__(
        self,
        stream: Stream,
        keyboard: Keyboard | None = None,
        clear_screen: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._stream = stream
        self._clear_screen = clear_screen
        self._keyboard = keyboard or Keyboard()
        self._one_at_a_time = asyncio.Lock()
        self._options: dict[str, Any] = {
            "input": self._keyboard.input,
            "output": inline_output(stream),
            "style": questionary.Style(list(_STYLE.items())),
        }

    async def ask(self, question: str, default: str, secret: bool) -> str | None:
        def describe(text: str) -> str:
            if secret:
                return "(hidden)"
            return text or default

        make_form = questionary.password if secret else questionary.text
        # A default that stood in the field would become the start of whatever is typed.
        placeholder = [("italic fg:ansibrightblack", "" if secret else default)]
        form = make_form(**self._title(question), placeholder=placeholder, **self._options)
        answer: str | None = await self._run(form, question, describe)
        if answer == "":
            return default
        return answer

    async def choose(self, question: str, choices: Sequence[Choice], detail: Output | None) -> str | None:
        if not choices:
            return None
        title = self._title(question, "↑↓ move · Enter choose · Esc cancel")
        rows = self._rows(choices, checkboxes=False)
        form = questionary.select(choices=rows, use_jk_keys=False, **title, **self._options)
        _add_keys(form, guard_against_typing(form.application, self._keyboard))
        chosen: Choice | None = await self._run(form, question, lambda choice: choice.label, detail)
        if chosen is None:
            return None
        return chosen.value

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        if not choices:
            return []
        title = self._title(question, "Space tick · Enter save · Esc cancel")
        rows = self._rows(choices, checkboxes=True)
        form = questionary.checkbox(choices=rows, **title, **self._options)
        ticked: list[Choice] | None = await self._run(form, question, _labels)
        if ticked is None:
            return None
        return [choice.value for choice in ticked]

    def _title(self, question: str, keys: str = "") -> dict[str, Any]:
        """Return questionary's arguments for the question and for the hint that names the keys."""
        width = self._stream.size.columns
        lines = wrap(reveal_controls(question), width - 4)
        if not keys:
            instruction = ""
        elif cells(f"? {lines[-1]}  {keys} ") < width:
            instruction = f" {keys}"
        else:
            instruction = f"\n  {keys}"
        return {"message": "\n  ".join(lines), "instruction": instruction}

    def _rows(self, choices: Sequence[Choice], *, checkboxes: bool) -> list[questionary.Choice]:
        margin = _CHECKBOX_MARGIN if checkboxes else _SELECT_MARGIN
        room = self._stream.size.columns - margin - 1
        detail_column = max(cells(reveal_controls(choice.label)) for choice in choices) + 2
        rows = []
        for choice in choices:
            title = _row_title(choice, margin=margin, room=room, detail_column=detail_column)
            rows.append(questionary.Choice(title, value=choice, checked=checkboxes and choice.checked))
        return rows

    async def _run(
        self,
        form: questionary.Question,
        question: str,
        describe: Callable[[Any], str],
        detail: Output | None = None,
    ) -> Any:
        """Show the form and return its answer, or None. `describe` puts the answer into words."""
        answer = None
        _add_keys(form, _cancel_keys())
        async with self._one_at_a_time:
            with self._keyboard.listening():
                await self._keyboard.wait_for_pause()
                with self._clear_screen():
                    if detail:
                        self._stream.print(detail_text(detail, self._stream))
                    try:
                        answer = await self._keyboard.run(form.application)
                    except EOFError:
                        pass
                    finally:
                        summary = "cancelled" if answer is None else describe(answer)
                        self._print_summary(question, summary)
        return answer

    def _print_summary(self, question: str, answer: str) -> None:
        stream = self._stream
        width = stream.size.columns - 2
        lines = wrap(reveal_controls(question), width, split_words=False)
        answer = reveal_controls(answer)
        fits_beside = cells(f"{lines[-1]} {answer}") <= width
        gap = " " if fits_beside else "\n  "
        stream.print(stream.paint("? ", "yellow") + "\n  ".join(lines) + gap + stream.paint(answer, "cyan"))


def _row_title(choice: Choice, *, margin: int, room: int, detail_column: int) -> str | list[tuple[str, str]]:
    """Wrap a row. questionary would cut it at the screen's edge, and it may say what a hook would run."""
    label = reveal_controls(choice.label)
    detail = reveal_controls(choice.detail)
    line_break = "\n" + " " * margin
    wrapped_label = line_break.join(wrap(label, room))
    if not detail:
        return wrapped_label
    if detail_column <= room // 2:
        indent = detail_column
        before_detail = pad(label, detail_column)
    else:
        indent = 2
        before_detail = wrapped_label + line_break + " " * indent
    detail_break = line_break + " " * indent
    wrapped_detail = detail_break.join(wrap(detail, room - indent))
    return [("class:text", before_detail), ("class:instruction", wrapped_detail)]


def _labels(choices: Sequence[Choice]) -> str:
    return ", ".join(choice.label for choice in choices) or "none"


def _add_keys(form: questionary.Question, keys: KeyBindings) -> None:
    existing = form.application.key_bindings or KeyBindings()
    form.application.key_bindings = merge_key_bindings([existing, keys])


def _cancel_keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("escape", eager=True)
    @keys.add("c-q", eager=True)
    def cancel(event: KeyPressEvent) -> None:
        event.app.exit(result=None)

    @keys.add("c-c", eager=True)
    def interrupt(event: KeyPressEvent) -> None:
        # Whoever handles the signal cancels the work that asked, and the question with it.
        Keyboard.interrupt()

    return keys
