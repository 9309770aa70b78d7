"""Runs one input, or one subcommand, and gives the exit code."""

import asyncio
from collections.abc import Awaitable, Callable

from superagent.app import App, Config
from superagent.cli import INTERRUPTED
from superagent.commands.command import CommandContext, Result
from superagent.commands.registry import command_word
from superagent.core.console import Note, Output, Table
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.dispatch import Input, Outcome
from superagent.model.sdk import preload
from superagent.ui.plain import PlainConsole


async def run_input(config: Callable[[], Config], text: str, output_format: str) -> int:
    console, app = PlainConsole(output_format), None
    try:
        app = App(config(), console)
        if app.agent.choice and not command_word(text):
            preload()
        outcome = await _dispatch(app, text)
    except SuperagentError as error:
        console.show(Note(str(error), "error"))
        outcome = Outcome("failed", error.exit_code, str(error))
    except asyncio.CancelledError:
        interrupted = Outcome("failed", INTERRUPTED, "Interrupted.")
        console.finish(_result(interrupted, app) | {"status": "interrupted"})
        raise
    console.finish(_result(outcome, app))
    return outcome.exit_code


async def _dispatch(app: App, text: str) -> Outcome:
    # The commands that fix hooks open no session, so no broken hook can stand in their way.
    if app.is_unblockable(text):
        try:
            return await app.dispatch(Input(text))
        finally:
            await app.close()
    async with app:
        return await app.dispatch(Input(text))


def _result(outcome: Outcome, app: App | None) -> JsonObject:
    done = outcome.status == "done"
    return {
        "status": outcome.status,
        "exit_code": outcome.exit_code,
        "result": outcome.text if done else "",
        "from_model": outcome.from_model,
        "session_id": app.agent.session_id if app and app.agent.conversation.stored else None,
        "tokens": outcome.tokens,
    } | ({} if done else {"error": outcome.text})


async def run_action(config: Config, action: Callable[[CommandContext], Awaitable[Result]]) -> None:
    """A subcommand is no session, and fires no session or command event."""
    app = App(config, PlainConsole())
    try:
        app.refresh()
        if isinstance(result := await action(app.snapshot()), Output | Table):
            app.console.show(result)
    finally:
        await app.close()
