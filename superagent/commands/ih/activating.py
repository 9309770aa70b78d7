"""`/ih active`, `activate` and `deactivate`."""

import click

from superagent.authoring import observing, switching
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output
from superagent.core.errors import ConfigError


@click.command()
@action
async def active(context: CommandContext) -> Result:
    """Tick the hooks that run in this project."""
    return Output(await switching.choose_active(context.hooks))


@click.command()
@click.argument("hooks", metavar="NAME...", nargs=-1, required=True)
@click.option("--observe", is_flag=True, help="Only journal what it would do. Without this it is enforced.")
@click.option("--pin", is_flag=True, help="Hold back any later change until you activate it again.")
@click.option("--global", "everywhere", is_flag=True, help="For every project; only for a file in your home.")
@click.option("--yes", "-y", is_flag=True, help="Install missing dependencies without being asked.")
@click.option("--sandbox", is_flag=True, help="Confine it even if it declares no sandbox.")
@click.option("--unconfined", is_flag=True, help="Where no sandbox can start, run it with all your rights.")
@action
async def activate(context: CommandContext, hooks: tuple[str, ...], observe: bool, **flags: bool) -> Result:
    """Switch hooks on, or accept their changes."""
    options = switching.ActivationOptions(**flags)
    if options.sandbox and options.unconfined:
        raise ConfigError("--sandbox and --unconfined contradict each other. Give one of them.")
    switch_on = observing.enforce
    if observe:
        switch_on = observing.observe
    summary = await switch_on(context.hooks, hooks, options)
    return Output(summary)


@click.command()
@click.argument("hooks", metavar="NAME...", nargs=-1, required=True)
@click.option("--global", "everywhere", is_flag=True, help="For every project; only for a file in your home.")
@action
async def deactivate(context: CommandContext, hooks: tuple[str, ...], everywhere: bool) -> Result:
    """Switch hooks off."""
    return Output(switching.deactivate(context.hooks, hooks, everywhere=everywhere))
