"""`superagent hooks`: hooks of every format, and the agents that they are exported to."""

import click

from superagent.authoring.inventory import InventoryItem, inventory
from superagent.authoring.view import view_handlers, view_hook
from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output, Table
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import split_names
from superagent.export.agents.registry import AGENT_NAMES, find_agent, list_agent_names
from superagent.export.exporting import export_hooks, unexport_hooks
from superagent.export.record import yaml_entry
from superagent.hooks.hub import HookHub
from superagent.install.adding import add_hooks


@click.group()
def hooks() -> None:
    """List, view, install and export hooks of every format."""


@hooks.command("list")
@click.argument("agent", required=False)
@click.option("--scope", type=click.Choice(["user", "system", "project"]), help="Only the hooks kept there.")
@action
async def list_hooks(context: CommandContext, agent: str | None, scope: str | None) -> Result:
    """Show the hooks, or those exported to one agent."""
    agent_name = find_agent(agent).name if agent else None
    items = list(inventory(context.hooks))
    if scope:
        items = [item for item in items if item.scope == scope]
    if agent_name:
        items = [item for item in items if agent_name in item.agents]
    if not items:
        return Output(_no_hooks_message(agent_name, scope))

    rows = [(item.name, item.scope, item.state, _agents_cell(item), item.offers) for item in items]
    context.console.show(Table(("HOOK", "SCOPE", "STATE", "AGENTS", "OFFERS"), rows))
    warnings = _warnings(items, agent_name)
    if not warnings:
        return None
    return Output("".join(f"\n! {warning}" for warning in warnings))


def _no_hooks_message(agent_name: str | None, scope: str | None) -> str:
    kind = f"{scope} hook" if scope else "hook"
    if agent_name:
        return f"No {kind} is exported to {agent_name}."
    return f"There is no {kind}. To install one: superagent hooks add builtin:guard"


def _agents_cell(item: InventoryItem) -> str:
    outdated = {gap.agent for gap in item.gaps}
    labels = []
    for name in item.agents:
        if name in outdated:
            labels.append(f"{name} (out of date)")
        else:
            labels.append(name)
    return ", ".join(labels) or "-"


def _warnings(items: list[InventoryItem], agent_name: str | None) -> list[str]:
    remarks: list[str] = []
    gaps: list[str] = []
    for item in items:
        remarks += item.remarks
        gaps += [gap.text for gap in item.gaps if agent_name in (None, gap.agent)]
    distinct_remarks = list(dict.fromkeys(remarks))
    return distinct_remarks + gaps


@hooks.command()
@click.argument("hook", metavar="NAME")
@action
async def view(context: CommandContext, hook: str) -> Result:
    """Print a hook's script."""
    hub = context.hooks
    parts = view_hook(hub, hook) if hook in hub.sources else view_handlers(hub, hook)
    for part in parts:
        context.console.show(part)
    return None


@hooks.command()
@click.argument("source", required=False)
@click.option("--names", metavar="A,B", default="", help="Only these hooks.")
@click.option("--agents", metavar="A,B", multiple=True, help=f"Export to {list_agent_names('or')}.")
@click.option("--yes", "-y", is_flag=True, help="Activate what is installed without being asked.")
@action
async def add(
    context: CommandContext, source: str | None, names: str, agents: tuple[str, ...], yes: bool
) -> Result:
    """Install hooks from SOURCE, if there is one, and export them.

    SOURCE is gh:owner/repo, a git URL, a folder or builtin:NAME. @REF picks a branch, tag or commit.
    """
    hub = context.hooks
    hook_names = split_names(names)
    if not source and not agents:
        raise ConfigError(
            f"Give a SOURCE to install from, or the agents to export to: --agents {','.join(AGENT_NAMES)}"
        )
    if not source:
        return Output(export_hooks(hub, agents, hook_names or None))
    installed = await add_hooks(hub, source, hook_names, yes=yes, agents=agents)
    if agents and not hub.activated.issuperset(installed):
        command = f"superagent hooks add --names {','.join(installed)} --agents {','.join(agents)}"
        raise SuperagentError(f"Nothing was exported, as it is not active. Once it is, run: {command}")
    return None


@hooks.command()
@click.argument("hook", metavar="NAME")
@action
async def remove(context: CommandContext, hook: str) -> Result:
    """Take a hook out of the agents that it was exported to. Its files stay."""
    report = unexport_hooks(context.hooks, [_recorded_name(context.hooks, hook)])
    return Output(report or f'Hook "{hook}" is exported to no agent.')


def _recorded_name(hub: HookHub, given: str) -> str:
    """Return the name that the export record has for a row of `hooks list`."""
    if given not in hub.sources:
        items = {item.name: item for item in inventory(hub)}
        if given in items:
            is_yaml_entry = bool(items[given].script)
            return yaml_entry(given) if is_yaml_entry else given
    return hub.find(given).name
