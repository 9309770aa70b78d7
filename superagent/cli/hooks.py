"""`superagent hooks`: hooks of every format, and the agents that they are exported to."""

import click

from superagent.authoring.inventory import Item, inventory
from superagent.authoring.view import view_entries, view_hook
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output, Table
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import split_names
from superagent.export.agents.registry import AGENTS, find_agent
from superagent.export.exporting import export_hooks, unexport_hooks
from superagent.export.record import yaml_entry
from superagent.install.adding import add_hooks

_START = " To install one: superagent hooks add builtin:guard"


@click.group()
def hooks() -> None:
    """List, view, install and export hooks of every format."""


@hooks.command("list")
@click.argument("agent", required=False)
@click.option("--scope", type=click.Choice(["user", "system", "project"]), help="Only the hooks kept there.")
@action
async def list_hooks(snapshot: CommandContext, agent: str | None, scope: str | None) -> Result:
    """Show the hooks, or those exported to one agent."""
    exported_to = find_agent(agent).name if agent else None
    items = [
        item
        for item in inventory(snapshot.hooks)
        if scope in (None, item.scope) and exported_to in (None, *item.agents)
    ]
    if not items:
        kind = f"{scope} hook" if scope else "hook"
        return Output(f"No {kind} is exported to {exported_to}." if agent else f"There is no {kind}.{_START}")
    rows = [(item.name, item.scope, item.state, _agents(item), item.offers) for item in items]
    snapshot.console.show(Table(("HOOK", "SCOPE", "STATE", "AGENTS", "OFFERS"), rows))
    remarks = dict.fromkeys(f"! {remark}" for item in items for remark in item.remarks)
    gaps = [f"! {gap.text}" for item in items for gap in item.gaps if exported_to in (None, gap.agent)]
    return Output("\n".join(["", *remarks, *gaps])) if remarks or gaps else None


def _agents(item: Item) -> str:
    behind = {gap.agent for gap in item.gaps}
    return ", ".join(f"{name} (out of date)" if name in behind else name for name in item.agents) or "-"


@hooks.command()
@click.argument("hook", metavar="NAME")
@action
async def view(snapshot: CommandContext, hook: str) -> Result:
    """Print a hook's script."""
    hub = snapshot.hooks
    parts = view_hook(hub, hook) if hook in hub.sources else view_entries(hub, hook)
    for part in parts:
        snapshot.console.show(part)
    return None


@hooks.command()
@click.argument("source", required=False)
@click.option("--names", metavar="A,B", default="", help="Only these hooks.")
@click.option("--agents", metavar="A,B", multiple=True, help="Export to claude, codex or gemini.")
@click.option("--yes", "-y", is_flag=True, help="Activate what is installed without being asked.")
@action
async def add(
    snapshot: CommandContext, source: str | None, names: str, agents: tuple[str, ...], yes: bool
) -> Result:
    """Install hooks from SOURCE, if there is one, and export them.

    SOURCE is gh:owner/repo, a git URL, a folder or builtin:NAME. @REF picks a branch, tag or commit.
    """
    hub, chosen = snapshot.hooks, split_names(names)
    if not source and not agents:
        raise ConfigError(
            f"Give a SOURCE to install from, or the agents to export to: --agents {','.join(AGENTS)}"
        )
    if not source:
        return Output(export_hooks(hub, agents, chosen or None))
    installed = await add_hooks(hub, source, chosen, yes=yes, agents=agents)
    if agents and not hub.activated >= set(installed):
        command = f"superagent hooks add --names {','.join(installed)} --agents {','.join(agents)}"
        raise SuperagentError(f"Nothing was exported, as it is not active. Once it is, run: {command}")
    return None


@hooks.command()
@click.argument("hook", metavar="NAME")
@action
async def remove(snapshot: CommandContext, hook: str) -> Result:
    """Take a hook out of the agents that it was exported to. Its files stay."""
    hub = snapshot.hooks
    if hook not in hub.sources and (item := {each.name: each for each in inventory(hub)}.get(hook)):
        name = yaml_entry(hook) if item.script else hook
    else:
        name = hub.find(hook).name
    return Output(unexport_hooks(hub, [name]) or f'Hook "{hook}" is exported to no agent.')
