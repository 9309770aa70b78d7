"""What the keys do at the prompt, beyond the usual line editing."""

import os
import signal
from collections.abc import Callable

from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from superagent.ui.key_codes import SHIFT_SPACE
from superagent.ui.pastes import Pastes


def prompt_keys(
    buffer: Buffer,
    pastes: Pastes,
    *,
    on_escape: Callable[[], None],
    on_interrupt: Callable[[], None],
    on_next_mode: Callable[[], None],
    on_show_output: Callable[[], None],
) -> KeyBindings:
    keys = KeyBindings()
    editing = has_focus(buffer)

    @keys.add("enter", filter=editing)
    def submit(event: KeyPressEvent) -> None:
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        elif buffer.text.strip():
            event.app.exit(result=buffer.text)

    @keys.add("escape", "enter", filter=editing)
    @keys.add("c-j", filter=editing)
    def break_line(event: KeyPressEvent) -> None:
        buffer.insert_text("\n")

    @keys.add("tab", filter=editing)
    def complete(event: KeyPressEvent) -> None:
        _complete(buffer)

    @keys.add("backspace", filter=editing)
    def erase(event: KeyPressEvent) -> None:
        placeholder = pastes.placeholder_ending(buffer.document.text_before_cursor)
        buffer.delete_before_cursor(len(placeholder) or event.arg)
        buffer.start_completion(complete_event=CompleteEvent(text_inserted=True))

    @keys.add(Keys.BracketedPaste, filter=editing)
    def paste(event: KeyPressEvent) -> None:
        buffer.insert_text(pastes.shorten(event.data))

    @keys.add(SHIFT_SPACE, filter=editing)
    def space(event: KeyPressEvent) -> None:
        buffer.insert_text(" ")

    @keys.add("s-tab", filter=editing)
    def next_mode(event: KeyPressEvent) -> None:
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_previous()
        else:
            on_next_mode()

    @keys.add("c-o", filter=editing)
    def show_output(event: KeyPressEvent) -> None:
        on_show_output()

    @keys.add("escape", filter=editing)
    def escape(event: KeyPressEvent) -> None:
        if buffer.complete_state:
            buffer.cancel_completion()
        else:
            on_escape()

    @keys.add("c-c", filter=editing)
    def interrupt(event: KeyPressEvent) -> None:
        on_interrupt()

    @keys.add("c-d", filter=editing & Condition(lambda: not buffer.text))
    def leave(event: KeyPressEvent) -> None:
        event.app.exit(exception=EOFError)

    @keys.add("c-z")
    def suspend(event: KeyPressEvent) -> None:
        os.killpg(0, signal.SIGTSTP)  # As the terminal would in line mode.

    return keys


def _complete(buffer: Buffer) -> None:
    """Complete as a shell does: the only match, or the prefix that all share, or the menu's next row."""
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_next()
        return
    # The menu fills in the background, and a quick Tab must not depend on it.
    request = CompleteEvent(completion_requested=True)
    matches = list(buffer.completer.get_completions(buffer.document, request))
    if not matches:
        return
    typed_length = -matches[0].start_position
    typed = buffer.document.text_before_cursor[buffer.cursor_position - typed_length :]
    shared = os.path.commonprefix([match.text for match in matches])  # noqa: RUF071 (words, not paths)
    if len(matches) == 1:
        buffer.delete_before_cursor(typed_length)
        is_folder = shared.startswith("@") and shared.endswith("/")
        buffer.insert_text(shared if is_folder else f"{shared} ")
    elif len(shared) > typed_length and shared.casefold().startswith(typed.casefold()):
        buffer.delete_before_cursor(typed_length)
        buffer.insert_text(shared)
    else:
        buffer.complete_state = CompletionState(buffer.document, matches)
        buffer.complete_next()
