"""`superagent mcp`: the hooks' tools, for any MCP client."""

import os
from importlib.util import find_spec

import click

from superagent.cli.options import Options
from superagent.errors import ConfigError


@click.command()
@click.option("--agent", metavar="NAME", help="Use only the hooks that were exported to this agent.")
@click.pass_obj
def mcp(options: Options, agent: str | None) -> None:
    """Serve the active hooks' tools over MCP on stdio."""
    from superagent.authoring.export.agents import find_agent
    from superagent.authoring.export.record import ExportedCatalog, ExportedHub
    from superagent.authoring.switching import name_inactive
    from superagent.cli.running import run_async
    from superagent.console import Note
    from superagent.hooks.catalog import Catalog
    from superagent.hooks.hub import HookHub
    from superagent.hooks.naming import Reserved
    from superagent.hooks.programs import refuse_deep_nesting
    from superagent.permissions.modes import Mode
    from superagent.permissions.policy import Permissions
    from superagent.settings import Settings
    from superagent.ui.plain import PlainConsole

    if not find_spec("mcp"):
        raise ConfigError("`superagent mcp` needs the mcp extra. In the checkout: pip install '.[mcp]'")
    refuse_deep_nesting()
    project = options.project()
    settings = Settings(project.settings_folder)
    console = PlainConsole(ask=False)
    if agent:
        exported = ExportedCatalog(project, find_agent(agent).name, disabled=options.no_hooks)
        hub: HookHub = ExportedHub(exported, console)
    else:
        catalog = Catalog(project, settings, disabled=options.no_hooks, strict=options.strict_hooks)
        hub = HookHub(catalog, console, Reserved())
    hub.catalog.activate_for_this_run(options.activate)
    hub.refresh()
    hub.require_loaded()
    if not agent:
        name_inactive(hub)
    mode = Mode(options.permission_mode or Mode.DEFAULT)
    permissions = Permissions(
        project, settings, mode, options.allow, options.deny, extra_deny=lambda: hub.deny_rules
    )

    from superagent.serve.mcp import serve_tools

    if os.isatty(0):
        names = ", ".join(tool.name for tool in hub.offers.tools) or "none"
        console.show(Note(f"Tools: {names}. This command is for an MCP client to start. Ctrl+C ends it."))
    run_async(serve_tools(hub, permissions))
