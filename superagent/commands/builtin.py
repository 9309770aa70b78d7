"""The commands in force: the built-in ones, then those of the active hooks, then skills."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from superagent.commands import session, undo
from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.commands.handlers import HOOKS
from superagent.commands.ih import IH
from superagent.commands.init import INIT
from superagent.commands.loop import LOOP
from superagent.commands.skills import SKILL, SKILLS, skill_commands
from superagent.core.console import Output, Table
from superagent.hooks.calls import run_command
from superagent.hooks.definitions import Skill
from superagent.hooks.naming import NamedCommand


async def _help(context: CommandContext, text: str) -> Result:
    rows = []
    for command in context.commands:
        is_skill = not command.hook and command.name.startswith("skill-")
        if not is_skill:
            rows.append(_help_row(command))
    return Table((), rows)


def _help_row(command: Command) -> tuple[str, str]:
    names = ", ".join(f"/{name}" for name in (command.name, *command.aliases))
    usage = f"{names} {command.usage}".rstrip()
    description = command.description
    if command.hook:
        description = f"{description} ({command.hook})".lstrip()
    return usage, description


HELP = Command("help", "List the commands.", _help, schedulable=True, unblockable=True)


def builtin_commands(*, schedules: bool) -> list[Command]:
    """Return the built-in commands, in the order that /help lists them."""
    commands = [HELP, *session.COMMANDS, *undo.COMMANDS, INIT, SKILLS, SKILL, HOOKS, IH]
    if schedules:
        commands.append(LOOP)
    commands.append(session.EXIT)
    return [command if command is IH else _with_help(command) for command in commands]


def _with_help(command: Command) -> Command:
    """Let `--help` describe the command. It would otherwise be taken for a model's name, or a task."""

    async def run(context: CommandContext, text: str) -> Result:
        if text.strip() in ("--help", "-h"):
            return Table((), [_help_row(command)])
        return await command.run(context, text)

    return replace(command, run=run)


def all_commands(
    builtin: Sequence[Command], named: Iterable[NamedCommand], skills: Iterable[Skill]
) -> list[Command]:
    """Return the built-in commands that no hook has replaced, then the hooks', then one for each skill."""
    hook_commands = [_hook_command(each) for each in named]
    taken = {name for command in hook_commands for name in command.names}
    commands = [command for command in builtin if command.name not in taken] + hook_commands
    taken.update(name for command in builtin for name in command.names)
    return commands + skill_commands(skills, taken)


def _hook_command(named: NamedCommand) -> Command:
    return Command(
        name=named.name,
        description=named.offer.description,
        run=partial(_run_hook_command, named),
        aliases=named.aliases,
        schedulable=True,
        hook=named.hook,
        qualified=f"{named.hook}:{named.offer.name}",
    )


async def _run_hook_command(named: NamedCommand, context: CommandContext, text: str) -> Result:
    output = await run_command(context.hooks, named, text, context.host)
    if not output.strip():
        return None
    if named.offer.prompt:
        return Prompt(output, attachable=named.offer.attachable(text))
    return Output(output)
