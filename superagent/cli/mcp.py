"""`superagent mcp`: the hooks' tools, for any MCP client."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from superagent.cli.options import Options
from superagent.cli.streams import hide_stdin
from superagent.core.console import Note
from superagent.core.errors import ConfigError

# `superagent --help` imports this module, so the runtime is imported only when it is opened.
if TYPE_CHECKING:
    from superagent.runtime import Runtime


@click.command()
@click.option("--agent", metavar="NAME", help="Use only the hooks that were exported to this agent.")
@click.pass_obj
def mcp(options: Options, agent: str | None) -> None:
    """Serve the active hooks' tools over MCP on stdio."""
    runtime = _open_runtime(options, agent)
    if sys.stdin is None:
        raise ConfigError("mcp reads requests on stdin, which is closed. Leave it open.")
    hide_stdin()  # The SDK does the same for stdout.
    if sys.stdin.isatty():
        names = ", ".join(tool.name for tool in runtime.hooks.offers.tools) or "none"
        note = f"Tools: {names}. This command is for an MCP client to start. Ctrl+C ends it."
        runtime.console.show(Note(note))

    from superagent.cli.running import run_async
    from superagent.export.mcp import serve_tools

    requests = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8", errors="replace")
    run_async(serve_tools(runtime, requests))


def _open_runtime(options: Options, agent_name: str | None) -> Runtime:
    from superagent.authoring.notices import announce_inactive_hooks
    from superagent.export.agents.registry import find_agent
    from superagent.export.client_questions import ClientConsole
    from superagent.export.hook_filter import ExportFilter
    from superagent.hooks.flags import HookFlags
    from superagent.hooks.programs import refuse_deep_nesting
    from superagent.runtime import PermissionFlags, Runtime
    from superagent.ui.plain import PlainConsole

    project = options.project()
    refuse_deep_nesting(project.env)
    hook_filter = None
    if agent_name:
        hook_filter = ExportFilter(project, find_agent(agent_name).name)
    runtime = Runtime(
        project,
        ClientConsole(PlainConsole(ask=False)),
        hook_flags=HookFlags.of(options),
        permission_flags=PermissionFlags(options.permission_mode, allow=options.allow, deny=options.deny),
        hook_filter=hook_filter,
    )
    runtime.refresh()
    runtime.hooks.require_loaded()
    if not agent_name:
        announce_inactive_hooks(runtime.hooks)
    return runtime
