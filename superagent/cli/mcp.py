"""`superagent mcp`: the hooks' tools, for any MCP client."""

import sys
from importlib.util import find_spec

import click

from superagent.cli.options import Options
from superagent.core.errors import ConfigError


@click.command()
@click.option("--agent", metavar="NAME", help="Use only the hooks that were exported to this agent.")
@click.pass_obj
def mcp(options: Options, agent: str | None) -> None:
    """Serve the active hooks' tools over MCP on stdio."""
    from superagent.authoring.switching import name_inactive
    from superagent.cli.running import run_async
    from superagent.cli.streams import hide_stdin
    from superagent.core.console import Note
    from superagent.export.agents.registry import find_agent
    from superagent.export.exported import ExportFilter
    from superagent.hooks.flags import HookFlags
    from superagent.hooks.programs import refuse_deep_nesting
    from superagent.runtime import PermissionFlags, Runtime
    from superagent.ui.plain import PlainConsole

    if not find_spec("mcp"):
        raise ConfigError("`superagent mcp` needs the mcp extra. Reinstall: uv tool install '.[mcp]'")
    project = options.project()
    refuse_deep_nesting(project.env)
    console = PlainConsole(ask=False)
    runtime = Runtime(
        project,
        console,
        HookFlags.of(options),
        PermissionFlags(options.permission_mode, options.allow, options.deny),
        hook_filter=ExportFilter(project, find_agent(agent).name) if agent else None,
    )
    hub = runtime.hooks
    runtime.refresh()
    hub.require_loaded()
    if not agent:
        name_inactive(hub)
    from superagent.export.mcp import serve_tools

    if sys.stdin is None:
        raise ConfigError("mcp reads requests on stdin, which is closed. Leave it open.")
    hide_stdin()  # The SDK does the same for stdout.
    if sys.stdin.isatty():
        names = ", ".join(tool.name for tool in hub.offers.tools) or "none"
        console.show(Note(f"Tools: {names}. This command is for an MCP client to start. Ctrl+C ends it."))
    run_async(serve_tools(runtime))
