"""`/ih share`, `sync`, `add`, `outdated`, `update` and `remove`."""

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.commands.ih.scope import global_option, scoped_hub, split_scope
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
_global_hooks_option = click.option(
    "--global", "is_global", is_flag=True, help="Work on the global hooks, not on this project's."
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
    name, is_global = split_scope(context, hook)
    if is_global:
        folder = context.project.display(context.project.global_project.hooks_folder / name)
        raise ConfigError(
            f"~/{name} belongs to no project. To give this project a copy: superagent ih add {folder}"
        )
    return Output(await share_hook(context.hooks, hook, required=required, in_project=in_project))


@click.command()
@click.argument("source")
@click.option("--names", metavar="A,B", default="", help="Only these of the source's hooks.")
@click.option("--as", "rename", metavar="NAME", help="Install one hook under this name.")
@_required_option
@click.option("--agents", metavar="A,B", default="", help=f"Export it to {list_agent_names('or')} too.")
@_yes_option
@global_option
@action
async def add(
    context: CommandContext,
    source: str,
    names: str,
    rename: str | None,
    required: bool,
    agents: str,
    yes: bool,
    is_global: bool,
) -> Result:
    """Install hooks from a repository, a folder or the bundled ones.

    SOURCE is gh:owner/repo, a git URL, a folder or builtin:NAME. @REF picks a branch, tag or commit.
    """
    if required and is_global:
        raise ConfigError("Only a project can require a hook. Leave out --required or --global.")
    async with scoped_hub(context, is_global=is_global) as hub:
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
        flags = f"--global --agents {agents}" if is_global else f"--agents {agents}"
        context.console.show(Note(f"Once it is active, run: superagent ih export {flags}", "warning"))
    return None


@click.command()
@_global_hooks_option
@action
async def outdated(context: CommandContext, is_global: bool) -> Result:
    """List the hooks whose source has a newer version."""
    async with scoped_hub(context, is_global=is_global) as hub:
        await show_outdated(hub)
    return None


@click.command()
@click.argument("hook", metavar="[NAME]", required=False)
@click.option("--all", "every", is_flag=True, help="Every hook that has a source.")
@click.option("--ref", metavar="REF", help="Follow this branch, tag or commit from now on.")
@_yes_option
@_global_hooks_option
@action
async def update(
    context: CommandContext, hook: str | None, every: bool, ref: str | None, yes: bool, is_global: bool
) -> Result:
    """Show what changed at a hook's source, and take it."""
    if every:
        if hook is not None or ref is not None:
            raise ConfigError("--all takes no NAME and no --ref. Leave them out, or leave out --all.")
        async with scoped_hub(context, is_global=is_global) as hub:
            await update_all_hooks(hub, yes=yes)
        return None
    if hook is None:
        raise ConfigError("Name the hook to update, or pass --all.")
    name, has_global_name = split_scope(context, hook)
    async with scoped_hub(context, is_global=is_global or has_global_name) as hub:
        return Output(await update_hook(hub, name, ref, yes=yes))


@click.command()
@click.argument("hook", metavar="NAME")
@click.option("--force", is_flag=True, help="Even if uncommitted or unpushed work is lost.")
@action
async def remove(context: CommandContext, hook: str, force: bool) -> Result:
    """Delete a hook, with its lock entry and its activation."""
    name, is_global = split_scope(context, hook)
    async with scoped_hub(context, is_global=is_global) as hub:
        return Output(await remove_hook(hub, name, force=force))


@click.command()
@_yes_option
@_global_hooks_option
@action
async def sync(context: CommandContext, yes: bool, is_global: bool) -> Result:
    """Install and activate exactly what hooks.lock names, and export it to the agents that it names."""
    async with scoped_hub(context, is_global=is_global) as hub:
        return Output(await sync_hooks(hub, yes=yes))
