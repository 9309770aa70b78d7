"""`superagent mcp`: the hooks' tools, for any MCP client."""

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
    from superagent.authoring.export.record import ExportedCatalog
    from superagent.authoring.switching import name_inactive
    from superagent.cli.running import run_async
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
    if agent:
        catalog: Catalog = ExportedCatalog(project, find_agent(agent).name, disabled=options.no_hooks)
    else:
        catalog = Catalog(project, settings, disabled=options.no_hooks, strict=options.strict_hooks)
    catalog.activate_for_this_run(options.activate)
    hub = HookHub(catalog, PlainConsole(ask=False), Reserved())
    hub.refresh()
    hub.require_loaded()
    if not agent:
        name_inactive(hub)
    mode = Mode(options.permission_mode or Mode.DEFAULT)
    permissions = Permissions(
        project, settings, mode, options.allow, options.deny, extra_deny=lambda: hub.deny_rules
    )

    from superagent.serve.mcp import serve_tools

    run_async(serve_tools(hub, permissions))
