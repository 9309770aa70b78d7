"""Lets one click parser serve the shell and the REPL: parsing gives an action, which is run later."""

import io
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from functools import partial, wraps
from typing import Any, Concatenate, cast

import click

from superagent.commands.command import CommandContext, Result
from superagent.core.console import Choice, Output
from superagent.core.errors import ConfigError
from superagent.shell.words import split_words

Action = Callable[[CommandContext], Awaitable[Result]]


def action(work: Callable[Concatenate[CommandContext, ...], Awaitable[Result]]) -> Callable[..., Action]:
    """Make a click command return its work as an action, instead of running it."""

    @wraps(work)
    def deferred(**parameters: Any) -> Action:
        return partial(work, **parameters)

    return deferred


def parse(group: click.Group, text: str) -> Action:
    """Parse what follows the group's name in the REPL."""
    words = _split_line(text) or ["--help"]
    try:
        with redirect_stdout(io.StringIO()) as printed:
            parsed = group.main(words, prog_name=f"/{group.name}", complete_var="", standalone_mode=False)
    except click.UsageError as error:
        message = error.format_message()
        if error.ctx:
            message += f" See {error.ctx.command_path} --help."
        raise ConfigError(message) from None
    if callable(parsed):
        return cast(Action, parsed)

    async def show_help(context: CommandContext) -> Result:
        return Output(printed.getvalue().rstrip())

    return show_help


def _split_line(text: str) -> list[str]:
    """Split a line into words. A JSON object that is typed bare is one word, quotes and all."""
    before, brace, rest = text.partition(" {")
    inside, closing_brace, after = rest.rpartition("}")
    has_quotes = "'" in before or '"' in before
    only_flags_follow = not after or after.lstrip().startswith("-")
    if brace and closing_brace and only_flags_follow and not has_quotes:
        return [*split_words(before), "{" + inside + "}", *split_words(after)]
    return split_words(text)


def complete(group: click.Group, context: CommandContext, words: list[str]) -> list[Choice]:
    """Return what may follow these finished words in the REPL."""
    if not words:
        return _subcommand_choices(group)
    command = group.get_command(click.Context(group), words[0])
    if command is None:
        return []

    options = [param for param in command.params if isinstance(param, click.Option)]
    for option in options:
        if words[-1] in option.opts and not option.is_flag:
            return [Choice(value, value) for value in getattr(option.type, "choices", ())]

    flags = [Choice(option.opts[0], option.opts[0], option.help or "") for option in options]
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    if not arguments:
        return flags
    given = words[1:]
    has_value = any(not word.startswith("-") for word in given)
    if arguments[0].nargs == 1 and has_value:
        return flags
    values = [choice for choice in _argument_choices(arguments[0], context) if choice.value not in given]
    return values or flags


def _subcommand_choices(group: click.Group) -> list[Choice]:
    click_context = click.Context(group)
    choices = []
    for name in group.list_commands(click_context):
        command = group.get_command(click_context, name)
        if command:
            choices.append(Choice(name, name, command.get_short_help_str(70)))
    return choices


def _argument_choices(argument: click.Argument, context: CommandContext) -> list[Choice]:
    if argument.name == "tool":
        return [Choice(tool.name, tool.name, tool.description) for tool in context.pipeline.tools]
    if argument.name not in ("hook", "hooks"):
        return []
    choices = []
    for name in context.hooks.sources:
        state = "active" if name in context.hooks.active else "inactive"
        choices.append(Choice(name, name, state))
    return choices
