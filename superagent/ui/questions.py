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
_SELECT_MARGIN, _CHECKBOX_MARGIN = 3, 5  # What questionary draws before a row.


class Questions:
    def __init__(
        self,
        stream: Stream,
        keyboard: Keyboard | None = None,
        clear_screen: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._stream, self._clear_screen = stream, clear_screen
        self._keyboard = keyboard or Keyboard()
        self._one_at_a_time = asyncio.Lock()
        self._options: dict[str, Any] = {
            "input": self._keyboard.input,
            "output": inline_output(stream),
            "style": questionary.Style(list(_STYLE.items())),
        }

    async def ask(self, question: str, default: str, secret: bool) -> str | None:
        make = questionary.password if secret else questionary.text
        # A default that stood in the field would become the start of whatever is typed.
        placeholder = [("italic fg:ansibrightblack", "" if secret else default)]
        form = make(**self._title(question), placeholder=placeholder, **self._options)
        answer: str | None = await self._run(
            form, question, lambda text: "(hidden)" if secret else text or default
        )
        return default if answer == "" else answer

    async def choose(self, question: str, choices: Sequence[Choice], detail: Output | None) -> str | None:
        if not choices:
            return None
        title = self._title(question, "↑↓ move · Enter choose · Esc cancel")
        rows = self._rows(choices, _SELECT_MARGIN)
        form = questionary.select(choices=rows, use_jk_keys=False, **title, **self._options)
        _add_keys(form, guard_against_typing(form.application, self._keyboard))
        chosen: Choice | None = await self._run(form, question, lambda choice: choice.label, detail)
        return chosen.value if chosen else None

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> list[str] | None:
        if not choices:
            return []
        title = self._title(question, "Space tick · Enter save · Esc cancel")
        form = questionary.checkbox(choices=self._rows(choices, _CHECKBOX_MARGIN), **title, **self._options)
        ticked: list[Choice] | None = await self._run(form, question, _labels)
        return None if ticked is None else [choice.value for choice in ticked]

    def _title(self, question: str, keys: str = "") -> dict[str, Any]:
        lines = wrap(reveal_controls(question), self._stream.size.columns - 4)
        fits = cells(f"? {lines[-1]}  {keys} ") < self._stream.size.columns
        instruction = keys and (f" {keys}" if fits else f"\n  {keys}")
        return {"message": "\n  ".join(lines), "instruction": instruction}

    def _rows(self, choices: Sequence[Choice], margin: int) -> list[questionary.Choice]:
        """questionary cuts a row at the screen's edge, and a row may say what a hook would run."""
        room, indent = self._stream.size.columns - margin - 1, "\n" + " " * margin
        labels = [reveal_controls(choice.label) for choice in choices]
        column = max(map(cells, labels)) + 2
        rows = []
        for choice, label in zip(choices, labels, strict=True):
            title: str | list[tuple[str, str]] = indent.join(wrap(label, room))
            if detail := reveal_controls(choice.detail):
                beside = column <= room // 2
                offset = column if beside else 2
                break_ = indent + " " * offset
                start = pad(label, column) if beside else f"{title}{break_}"
                title = [
                    ("class:text", start),
                    ("class:instruction", break_.join(wrap(detail, room - offset))),
                ]
            rows.append(
                questionary.Choice(title, value=choice, checked=choice.checked and margin > _SELECT_MARGIN)
            )
        return rows

    async def _run(
        self,
        form: questionary.Question,
        question: str,
        describe: Callable[[Any], str],
        detail: Output | None = None,
    ) -> Any:
        application, answer = form.application, None
        _add_keys(form, _ways_out())
        async with self._one_at_a_time:
            with self._keyboard.listening():
                await self._keyboard.wait_for_pause()
                with self._clear_screen():
                    if detail:
                        self._stream.print(detail_text(detail, self._stream))
                    try:
                        answer = await self._keyboard.lend(application)
                    except EOFError:
                        pass
                    finally:
                        self._record(question, "cancelled" if answer is None else describe(answer))
        return answer

    def _record(self, question: str, answer: str) -> None:
        paint, width = self._stream.paint, self._stream.size.columns - 2
        *first, last = wrap(reveal_controls(question), width, split_words=False)
        answer = reveal_controls(answer)
        gap = " " if cells(f"{last} {answer}") <= width else "\n  "
        self._stream.print(paint("? ", "yellow") + "\n  ".join([*first, last]) + gap + paint(answer, "cyan"))


def _labels(choices: Sequence[Choice]) -> str:
    return ", ".join(choice.label for choice in choices) or "none"


def _add_keys(form: questionary.Question, keys: KeyBindings) -> None:
    form.application.key_bindings = merge_key_bindings([form.application.key_bindings or KeyBindings(), keys])


def _ways_out() -> KeyBindings:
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
