"""The commands in force: the built-in ones, then those of the active hooks, then skills."""

from functools import partial

from superagent.commands import session
from superagent.commands.command import Command, CommandContext, Prompt, Result
from superagent.commands.handlers import HOOKS
from superagent.commands.ih import IH
from superagent.commands.loop import LOOP
from superagent.commands.skills import SKILL, SKILLS, skill_commands
from superagent.core.console import Output, Table
from superagent.hooks.calls import run_command
from superagent.hooks.naming import NamedCommand, Offers


async def _help(snapshot: CommandContext, text: str) -> Result:
    rows = [
        (
            f"{', '.join(f'/{name}' for name in (each.name, *each.aliases))} {each.usage}".rstrip(),
            f"{each.description} ({each.hook})".lstrip() if each.hook else each.description,
        )
        for each in snapshot.commands
        if each.hook or not each.name.startswith("skill-")
    ]
    return Table((), rows)


HELP = Command("help", "List the commands.", _help, schedulable=True, unblockable=True)


def builtin_commands(*, schedules: bool) -> list[Command]:
    loop = [LOOP] if schedules else []
    return [HELP, *session.COMMANDS, SKILLS, SKILL, HOOKS, IH, *loop, session.EXIT]


def offered_commands(offers: Offers) -> list[Command]:
    return [*map(_hook_command, offers.commands), *skill_commands(offers.skills.values())]


def _hook_command(named: NamedCommand) -> Command:
    return Command(
        named.name,
        named.offer.description,
        partial(_run_hook_command, named),
        aliases=named.aliases,
        schedulable=True,
        hook=named.hook,
        qualified=f"{named.hook}:{named.offer.name}",
    )


async def _run_hook_command(named: NamedCommand, snapshot: CommandContext, text: str) -> Result:
    output = await run_command(snapshot.hooks, named, text, snapshot.host)
    if not output.strip():
        return None
    return Prompt(output) if named.offer.prompt else Output(output)
