"""Lets a command work on the global hooks, which are those of the settings folder."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click

from superagent.commands.command import CommandContext
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.catalog import global_hook_name
from superagent.runtime import Runtime
from superagent.system.storage import make_private_folder

global_option = click.option("--global", "is_global", is_flag=True, help="For every project on this machine.")


@asynccontextmanager
async def scoped_hub(context: CommandContext, *, is_global: bool) -> AsyncIterator[HookHub]:
    """Give the project's hub, or the one that holds the global hooks under their folders' names."""
    if not is_global or context.project.is_global:
        yield context.hooks
        return
    make_private_folder(context.project.settings_folder)
    runtime = Runtime(context.project.global_project, context.console, reserved=context.hooks.reserved)
    try:
        runtime.hooks.defer_accepting_changes()
        runtime.refresh()
        yield runtime.hooks
    finally:
        await runtime.close()


def split_scope(context: CommandContext, given: str) -> tuple[str, bool]:
    """Return a hook's name in its own scope, and whether that scope is the global one."""
    project = context.project
    global_name = global_hook_name(given, project)
    if global_name:
        return global_name, True
    path = project.start / project.env.expanduser(given)
    if path.parent.resolve() == project.global_project.hooks_folder:
        return path.name, True
    return given, False
