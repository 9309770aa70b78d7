"""Keeps someone who types on, not having seen a question, from answering it."""

from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Window

from superagent.ui.keyboard import Keyboard

HINT = "  Your text is kept for the prompt. Press ↑ or ↓, then Enter, to answer."


def guard_against_typing(question: Application[Any], keyboard: Keyboard) -> KeyBindings:
    """Return key bindings that keep typed text for the prompt, and then ignore Enter until an arrow key.

    A typed "no" is the exception: with Enter, it cancels the question.
    """
    keys = KeyBindings()
    typed: list[KeyPress] = []
    has_typed = Condition(lambda: bool(typed))
    hint = Window(FormattedTextControl([("class:qmark", HINT)]), wrap_lines=True, dont_extend_height=True)
    question.layout.container = HSplit([question.layout.container, ConditionalContainer(hint, has_typed)])

    @keys.add(Keys.Any)
    @keys.add(Keys.BracketedPaste)
    def keep(event: KeyPressEvent) -> None:
        press = event.key_sequence[0]
        if press.key in (Keys.BracketedPaste, Keys.Backspace) or not isinstance(press.key, Keys):
            typed.append(press)
            keyboard.keep(press)

    @keys.add("enter", filter=has_typed, eager=True)
    def end_line(event: KeyPressEvent) -> None:
        text = "".join(press.data for press in typed)
        if text.lower() in ("n", "no"):
            keyboard.discard_last(len(typed))
            event.app.exit(result=None)

    @keys.add("up", filter=has_typed, eager=True)
    @keys.add("down", filter=has_typed, eager=True)
    def move(event: KeyPressEvent) -> None:
        typed.clear()
        event.app.key_processor.feed(event.key_sequence[0], first=True)

    return keys
