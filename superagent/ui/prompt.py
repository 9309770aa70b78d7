"""The input line, with its completion menu and status line. A draft outlasts whatever interrupts it."""

import asyncio
from collections.abc import Callable
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import has_completions, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from superagent.commands.command import CommandContext
from superagent.commands.registry import command_word
from superagent.dispatch import Input
from superagent.permissions.modes import Mode
from superagent.ui.completion import CommandCompleter, usage_hint
from superagent.ui.history import PromptHistory
from superagent.ui.keyboard import inline_output
from superagent.ui.layout import wrap
from superagent.ui.modes import ModeKey
from superagent.ui.prompt_keys import prompt_keys
from superagent.ui.status import status_line
from superagent.ui.terminal import TerminalConsole
from superagent.ui.wording import PROMPT

MENU_ROWS = 10
STATUS_SECONDS = 1.0

_STYLE = {
    "prompt": "fg:ansicyan",
    "status": "fg:ansibrightblack",
    "status.notable": "fg:ansiyellow",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
    "completion-menu.meta.completion": "bg:default fg:ansibrightblack",
    "completion-menu.meta.completion.current": "bg:default fg:ansicyan",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:ansibrightblack",
}


class InputPrompt:
    def __init__(
        self, console: TerminalConsole, get_context: Callable[[], CommandContext], mode_key: ModeKey
    ) -> None:
        self._console = console
        self._mode_key = mode_key
        self._pastes = console.keyboard.pastes
        self._get_context = get_context
        self._context = get_context()
        self._status: StyleAndTextTuples = []
        self._exit_hint = False
        self._buffer = Buffer(
            history=PromptHistory(self._context.project.state_folder / "history.jsonl", self._pastes.expand),
            completer=CommandCompleter(lambda: self._context),
            complete_while_typing=True,
            on_text_changed=self._on_edit,
        )
        # The keyboard's `on_escape` is set later, so it is looked up at each press.
        keys = prompt_keys(
            self._buffer,
            self._pastes,
            on_escape=lambda: console.keyboard.on_escape(),
            on_interrupt=self._on_ctrl_c,
            on_next_mode=lambda: self._application.exit(result=mode_key.next_mode()),
            on_show_output=console.show_last_output,
        )
        self._application: Application[str | Mode | None] = Application(
            layout=self._layout(),
            key_bindings=keys,
            style=Style.from_dict(_STYLE),
            include_default_pygments_style=False,
            input=console.keyboard.input,
            output=inline_output(console.stream),
        )

    async def read(self, until: asyncio.Future[Any] | None = None) -> Input | None:
        """Return the line that the user enters, or None if `until` is done first. Ctrl+D raises EOFError."""
        await self._mode_key.finish()
        screen = self._console.screen
        screen.print(screen.gap)
        self._context = self._get_context()
        self._update_status()
        watcher = asyncio.create_task(self._watch(until))
        screen.make_room = self._make_room
        try:
            line = await self._console.keyboard.run(self._application, with_kept_keys=True)
        finally:
            screen.make_room = None
            watcher.cancel()
        if line is None:
            return None
        if isinstance(line, Mode):
            # It takes the command's path, so that hooks on /permissions keep their hold. The draft stays.
            return Input(f"/permissions {line}", by_key=True)
        self._buffer.reset(append_to_history=True)
        self._console.keyboard.note_line_sent()
        return self._accept(line)

    def _accept(self, draft: str) -> Input:
        self._console.echo(draft)
        return Input(self._pastes.expand(draft), typed=draft, at_terminal=True, next_line=self._next_line)

    def _next_line(self) -> Input | None:
        """Return a prompt that was entered during the turn."""
        while True:
            draft = self._console.keyboard.take_line(self._is_prompt)
            if draft is None:
                return None
            if draft.strip():
                self._buffer.history.append_string(draft)
                return self._accept(draft)

    def _is_prompt(self, draft: str) -> bool:
        return not draft.startswith("!") and not command_word(self._pastes.expand(draft))

    def clear(self) -> None:
        """Discard the draft. If there is none, show how to exit."""
        was_empty = not self._buffer.text
        self._buffer.reset()
        self._exit_hint = was_empty
        self._application.invalidate()

    def _on_ctrl_c(self) -> None:
        self._console.keyboard.on_escape()  # This stops the loops.
        self.clear()

    def _on_edit(self, buffer: Buffer) -> None:
        self._exit_hint = False
        self._console.keyboard.note_typing()

    def _make_room(self) -> None:
        if self._application.is_running:
            self._application.renderer.erase()
            self._application.invalidate()

    async def _watch(self, until: asyncio.Future[Any] | None) -> None:
        """Keep the status line up to date, and close the prompt when `until` is done."""
        if until is None:
            until = asyncio.Future()
        while not until.done():
            await asyncio.wait([until], timeout=STATUS_SECONDS)
            self._update_status()
        if self._application.is_running and not self._application.is_done:
            self._application.exit(result=None)

    def _update_status(self) -> None:
        status = status_line(self._context, self._console.stream.size.columns)
        if status != self._status:
            self._status = status
            self._application.invalidate()

    def _footer(self) -> StyleAndTextTuples:
        hint = "Ctrl+D exits" if self._exit_hint else usage_hint(self._context, self._buffer.text)
        if not hint:
            return self._status
        lines = wrap(hint, self._console.stream.size.columns - 3)
        return [("", "\n".join(f"  {line}" for line in lines))]

    def _layout(self) -> Layout:
        search = SearchToolbar(ignore_case=True)
        line = Window(
            BufferControl(
                self._buffer,
                input_processors=[TabsProcessor(char1=" ", char2=" ")],
                search_buffer_control=search.control,
                preview_search=True,
            ),
            get_line_prefix=_line_prefix,
            wrap_lines=True,
            dont_extend_height=True,
        )
        menu = VSplit([Window(width=1), CompletionsMenu(max_height=MENU_ROWS, scroll_offset=1), Window()])
        status = Window(
            FormattedTextControl(self._footer),
            style="class:status",
            dont_extend_height=True,
        )
        rows = [
            ConditionalContainer(menu, has_completions),
            ConditionalContainer(status, ~has_completions & ~is_searching),
        ]
        return Layout(HSplit([line, search, *rows]), line)


def _line_prefix(line_number: int, wrap_count: int) -> StyleAndTextTuples:
    if line_number == 0 and wrap_count == 0:
        return [("class:prompt", f"{PROMPT} ")]
    return [("", "  ")]
