"""`/ih share`, `sync`, `add`, `outdated`, `update` and `remove`."""

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Note, Output
from superagent.core.errors import ConfigError
from superagent.core.text import split_names
from superagent.export.agents.registry import list_agent_names
from superagent.install.adding import add_hooks
from superagent.install.removal import remove_hook
from superagent.install.sharing import share_hook
from superagent.install.syncing import sync_hooks
from superagent.install.updating import show_outdated, update_all_hooks, update_hook

_yes_option = click.option("--yes", "-y", is_flag=True, help="Agree without being asked.")
_required_option = click.option(
    "--required", is_flag=True, help="Nobody works in this project while it is inactive."
)


def _unique_names(text: str) -> list[str]:
    return list(dict.fromkeys(split_names(text)))


@click.command()
@click.argument("hook", metavar="NAME")
@_required_option
@click.option("--in-project", is_flag=True, help="Make it plain files of the project, even with a remote.")
@action
async def share(context: CommandContext, hook: str, required: bool, in_project: bool) -> Result:
    """Stage a hook, so that a commit brings it to your teammates.

    A hook with a git remote is locked to its pushed commit. Any other becomes plain files of the project.
    """
    return Output(await share_hook(context.hooks, hook, required=required, in_project=in_project))


@click.command()
@click.argument("source")
@click.option("--names", metavar="A,B", default="", help="Only these of the source's hooks.")
@click.option("--as", "rename", metavar="NAME", help="Install one hook under this name.")
@_required_option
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
@action
async def outdated(context: CommandContext) -> Result:
    """List the hooks whose source has a newer version."""
    await show_outdated(context.hooks)
    return None


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@click.option("--all", "every", is_flag=True, help="Every hook that has a source.")
@click.option("--ref", metavar="REF", help="Follow this branch, tag or commit from now on.")
@_yes_option
@action
async def update(
    context: CommandContext, hook: str | None, every: bool, ref: str | None, yes: bool
) -> Result:
    """Show what changed at a hook's source, and take it."""
    if every:
        if hook is not None or ref is not None:
            raise ConfigError("--all takes no NAME and no --ref. Leave them out, or leave out --all.")
        await update_all_hooks(context.hooks, yes=yes)
        return None
    if hook is None:
        raise ConfigError("Name the hook to update, or pass --all.")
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
