"""Lets one click parser serve the shell and the REPL: parsing gives an action, which is run later."""

import io
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from functools import partial, wraps
from typing import Any, Concatenate

import click

from superagent.commands.command import CommandContext, Result
from superagent.core.console import Choice, Output
from superagent.core.errors import ConfigError
from superagent.shell.words import split_words

Action = Callable[[CommandContext], Awaitable[Result]]


def action(work: Callable[Concatenate[CommandContext, ...], Awaitable[Result]]) -> Callable[..., Action]:
    @wraps(work)
    def deferred(**parameters: Any) -> Action:
        return partial(work, **parameters)

    return deferred


def parse(group: click.Group, text: str) -> Action:
    try:
        with redirect_stdout(io.StringIO()) as printed:
            parsed = group.main(_words(text) or ["--help"], f"/{group.name}", "", standalone_mode=False)
    except click.UsageError as error:
        advice = f" See {error.ctx.command_path} --help." if error.ctx else ""
        raise ConfigError(f"{error.format_message()}{advice}") from None

    async def show_help(snapshot: CommandContext) -> Result:
        return Output(printed.getvalue().rstrip())

    return parsed if callable(parsed) else show_help


def _words(text: str) -> list[str]:
    """JSON that is typed bare at the end of a line is one word, quotes and all."""
    before, brace, rest = text.partition(" {")
    if brace and rest.endswith("}") and not {"'", '"'} & set(before):
        return [*split_words(before), "{" + rest]
    return split_words(text)


def complete(group: click.Group, snapshot: CommandContext, words: list[str]) -> list[Choice]:
    context = click.Context(group)
    if not words:
        commands = {name: group.get_command(context, name) for name in group.list_commands(context)}
        return [Choice(name, name, each.get_short_help_str(70)) for name, each in commands.items() if each]
    if (command := group.get_command(context, words[0])) is None:
        return []
    options = [each for each in command.params if isinstance(each, click.Option)]
    if pending := next((each for each in options if words[-1] in each.opts and not each.is_flag), None):
        return [Choice(value, value) for value in getattr(pending.type, "choices", ())]
    flags = [Choice(each.opts[0], each.opts[0], each.help or "") for each in options]
    argument = next((each for each in command.params if isinstance(each, click.Argument)), None)
    if argument is None or (argument.nargs == 1 and any(not word.startswith("-") for word in words[1:])):
        return flags
    return [choice for choice in _values(argument, snapshot) if choice.value not in words[1:]] or flags


def _values(argument: click.Argument, snapshot: CommandContext) -> list[Choice]:
    if argument.name == "tool":
        return [Choice(tool.name, tool.name, tool.description) for tool in snapshot.pipeline.tools]
    hub = snapshot.hooks
    names = hub.sources if argument.name in ("hook", "hooks") else ()
    return [Choice(name, name, "active" if name in hub.active else "inactive") for name in names]
