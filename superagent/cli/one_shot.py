"""Runs one input, or one subcommand, and gives the exit code."""

import asyncio
from collections.abc import Awaitable, Callable

from superagent.app import App, Config
from superagent.cli.exit_codes import INTERRUPTED
from superagent.commands.command import CommandContext, Result
from superagent.commands.registry import command_word
from superagent.core.console import Note, Output, Table
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import JsonObject
from superagent.dispatch import Input, Outcome
from superagent.model.sdk import preload
from superagent.model.usage import Usage
from superagent.ui.plain import PlainConsole


async def run_input(make_config: Callable[[], Config], entered: Input, output_format: str) -> int:
    """Run one prompt or slash command. The config is made here, so that its errors come out as JSON too."""
    console = PlainConsole(output_format)
    app = None
    denials: list[JsonObject] = []
    try:
        app = App(make_config(), console)
        app.runtime.approver.on_denial = denials.append
        if app.agent.choice and not command_word(entered.text):
            preload(app.agent.choice.api)
        outcome = await _dispatch(app, entered)
    except SuperagentError as error:
        console.show(Note(str(error), "error"))
        outcome = Outcome("failed", error.exit_code, str(error))
    except asyncio.CancelledError:
        interrupted = Outcome("failed", INTERRUPTED, "Interrupted.")
        result = _result_json(interrupted, app, denials) | _cost_json(app, output_format)
        console.finish(result | {"status": "interrupted"})
        raise
    console.finish(_result_json(outcome, app, denials) | _cost_json(app, output_format))
    return outcome.exit_code


async def _dispatch(app: App, entered: Input) -> Outcome:
    # The commands that fix hooks open no session, so no broken hook can stand in their way.
    if app.is_unblockable(entered.text):
        try:
            return await app.dispatch(entered)
        finally:
            await app.close()
    async with app:
        return await app.dispatch(entered)


def _result_json(outcome: Outcome, app: App | None, denials: list[JsonObject]) -> JsonObject:
    session_id = None
    if app and app.agent.conversation.stored:
        session_id = app.agent.session_id
    result = {
        "status": outcome.status,
        "exit_code": outcome.exit_code,
        "result": "",
        "from_model": outcome.from_model,
        "session_id": session_id,
        "tokens": outcome.tokens,
        "denials": denials,
    }
    if outcome.status == "done":
        result["result"] = outcome.text
    else:
        result["error"] = outcome.text
    return result


def _cost_json(app: App | None, output_format: str) -> JsonObject:
    fields: JsonObject = {"usage": Usage()._asdict(), "cost_usd": 0.0}
    if app is None or output_format == "text":  # Text shows no cost, and prices are slow to load.
        return fields
    spending = app.agent.spending
    fields["usage"] = spending.turn.total._asdict()
    try:
        fields["cost_usd"] = spending.prices.total(spending.turn)
    except ConfigError:  # The turn has reported the mistake in the setting.
        fields["cost_usd"] = None
    return fields


async def run_action(config: Config, action: Callable[[CommandContext], Awaitable[Result]]) -> int:
    """Run a parsed subcommand, and return the exit code. It is no session, and fires none of its events."""
    app = App(config, PlainConsole())
    try:
        app.refresh()
        result = await action(app.command_context())
        if isinstance(result, Output | Table):
            app.console.show(result)
    except SuperagentError as error:
        app.console.show(Note(str(error), "error"))  # This console knows what it has shown as progress.
        return error.exit_code
    finally:
        await app.close()
    return 0
