"""`/ih add`, `update`, `remove` and `sync`."""

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Note, Output
from superagent.core.text import split_names
from superagent.export.agents.registry import list_agent_names
from superagent.install.adding import add_hooks
from superagent.install.removal import remove_hook
from superagent.install.syncing import sync_hooks
from superagent.install.updating import update_hook

_yes_option = click.option("--yes", "-y", is_flag=True, help="Agree without being asked.")


def _unique_names(text: str) -> list[str]:
    return list(dict.fromkeys(split_names(text)))


@click.command()
@click.argument("source")
@click.option("--names", metavar="A,B", default="", help="Only these of the source's hooks.")
@click.option("--as", "rename", metavar="NAME", help="Install one hook under this name.")
@click.option("--required", is_flag=True, help="Nobody works in this project while it is inactive.")
@click.option("--agents", metavar="A,B", default="", help=f"Export it to {list_agent_names('or')} too.")
@_yes_option
@action
async def add(
    context: CommandContext,
    source: str,
    names: str,
    rename: str | None,
    required: bool,
    agents: str,
    yes: bool,
) -> Result:
    """Install hooks from a repository, a folder or the bundled ones.

    SOURCE is gh:owner/repo, a git URL, a folder or builtin:NAME. @REF picks a branch, tag or commit.
    """
    hub = context.hooks
    installed = await add_hooks(
        hub,
        source,
        _unique_names(names),
        yes=yes,
        rename=rename,
        required=required,
        agents=_unique_names(agents),
    )
    all_active = all(name in hub.active for name in installed)
    if agents and not all_active:
        context.console.show(
            Note(f"Once it is active, run: superagent ih export --agents {agents}", "warning")
        )
    return None


@click.command()
@click.argument("hook", metavar="NAME")
@click.option("--ref", metavar="REF", help="Follow this branch, tag or commit from now on.")
@_yes_option
@action
async def update(context: CommandContext, hook: str, ref: str | None, yes: bool) -> Result:
    """Show what changed at a hook's source, and take it."""
    return Output(await update_hook(context.hooks, hook, ref, yes=yes))


@click.command()
@click.argument("hook", metavar="NAME")
@click.option("--force", is_flag=True, help="Even if uncommitted or unpushed work is lost.")
@action
async def remove(context: CommandContext, hook: str, force: bool) -> Result:
    """Delete a hook, with its lock entry and its activation."""
    return Output(await remove_hook(context.hooks, hook, force=force))


@click.command()
@_yes_option
@action
async def sync(context: CommandContext, yes: bool) -> Result:
    """Install and activate exactly what hooks.lock names."""
    return Output(await sync_hooks(context.hooks, yes=yes))
