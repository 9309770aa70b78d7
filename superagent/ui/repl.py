"""The REPL, in three forms: a full terminal, a terminal that can only print lines, and a pipe."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from superagent.app import App, Config
from superagent.dispatch import Input
from superagent.ui.greeting import banner, farewell
from superagent.ui.lines import LineReader
from superagent.ui.plain import PlainConsole
from superagent.ui.stream import Stream, is_dumb_terminal, is_terminal
from superagent.ui.turns import Turns
from superagent.ui.wording import PROMPT


async def run_repl(config: Config) -> int:
    """Run a session on standard input, and return the exit code."""
    if not is_terminal(sys.stdin):
        return await _serve_pipe(config)
    if is_terminal(sys.stdout) and not is_dumb_terminal():
        await _serve_terminal(config)
    else:
        await _serve_plain_terminal(config)
    return 0


async def _serve_pipe(config: Config) -> int:
    reader = LineReader()

    async def read_line(until: asyncio.Future[Any]) -> Input | None:
        line = await reader.read(until)
        if line is None:
            return None
        return Input(line)

    async with App(config, PlainConsole(show_answers=True)) as app:
        turns = Turns(app)
        await turns.serve(read_line, with_recaps=False)
    return turns.last_failure


async def _serve_terminal(config: Config) -> None:
    from prompt_toolkit.keys import Keys

    from superagent.ui.job_control import owning_terminal
    from superagent.ui.modes import ModeKey
    from superagent.ui.prompt import InputPrompt
    from superagent.ui.terminal import TerminalConsole

    console = TerminalConsole()
    app = App(config, console)
    for notice in banner(config.project, editing=True):
        console.show(notice)
    # Hooks run as the app starts and as it ends, and the spinner names a slow one.
    with owning_terminal(console), ExitStack() as spinner:
        spinner.enter_context(console.busy())
        async with app:
            spinner.close()
            turns = Turns(app, console.busy)
            mode_key = ModeKey(app.agent)
            prompt = InputPrompt(console, app.command_context, mode_key)
            console.keyboard.shortcuts = {
                Keys.BackTab: mode_key.switch_during_turn,
                Keys.ControlO: console.show_last_output,
            }
            console.keyboard.on_escape = turns.interrupt
            with _handling_ctrl_c(turns, when_idle=prompt.clear):
                await turns.serve(prompt.read, with_recaps=True)
            console.keyboard.on_escape = lambda: None
            console.keyboard.shortcuts = {}
            spinner.enter_context(console.busy())
    for notice in farewell(app.command_context()):
        console.show(notice)


async def _serve_plain_terminal(config: Config) -> None:
    console = PlainConsole(show_answers=True)
    reader = LineReader()
    stream = Stream(sys.stderr)

    async def read_line(until: asyncio.Future[Any]) -> Input | None:
        line = None
        stream.write(f"{PROMPT} ")
        try:
            line = await reader.read(until)
        finally:
            if line is None:
                stream.write("\n")
        if line is None:
            return None
        return Input(line, typed=line, at_terminal=True)

    app = App(config, console)
    for notice in banner(config.project, editing=False):
        console.show(notice)
    async with app:
        turns = Turns(app)
        with _handling_ctrl_c(turns, when_idle=lambda: stream.write(f"\n{PROMPT} ")):
            await turns.serve(read_line, with_recaps=True)


@contextmanager
def _handling_ctrl_c(turns: Turns, when_idle: Callable[[], None]) -> Iterator[None]:
    """Make Ctrl+C interrupt the running turn. After the block, it cuts short whatever runs at exit."""
    loop = asyncio.get_running_loop()
    main_task = asyncio.current_task()

    def interrupt_turn() -> None:
        turns.interrupt()
        if not turns.running:
            when_idle()

    def cancel_main_task() -> None:
        if main_task:
            main_task.cancel()

    loop.add_signal_handler(signal.SIGINT, interrupt_turn)
    try:
        yield
    finally:
        loop.add_signal_handler(signal.SIGINT, cancel_main_task)
