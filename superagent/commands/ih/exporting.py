"""`/ih export`, and `ih fire`, which the exported entries call."""

from typing import NamedTuple

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.commands.ih.scope import global_option, scoped_hub
from superagent.core.console import Output
from superagent.core.errors import ConfigError
from superagent.export.agents.registry import list_agent_names


class FireCall(NamedTuple):
    """A parsed `ih fire`. It runs on each of an agent's tool calls, so it opens no session."""

    agent: str


@click.command()
@click.option("--agents", metavar="A,B", multiple=True, help=f"Of {list_agent_names('and')}.")
@click.option(
    "--remove",
    is_flag=True,
    help="Take the exported entries out again: of every agent, unless --agents names some.",
)
@global_option
@action
async def export(context: CommandContext, agents: tuple[str, ...], remove: bool, is_global: bool) -> Result:
    """Make the active internal hooks work inside other agents."""
    from superagent.export.exporting import export_hooks, remove_exports

    if not agents and not remove:
        raise ConfigError(
            f"Name the agents, as in --agents claude,codex. There are {list_agent_names('and')}."
        )
    async with scoped_hub(context, is_global=is_global) as hub:
        if remove:
            return Output(remove_exports(hub, agents))
        return Output(export_hooks(hub, agents))


@click.command()
@click.option("--agent", metavar="NAME", required=True, help=f"{list_agent_names('or')}.")
@click.pass_context
def fire(context: click.Context, agent: str) -> FireCall:
    """Answer another agent's hook payload, which comes on stdin."""
    # In the REPL, `/ih` is the outermost command. In a shell, `superagent` is above it.
    if context.parent and context.parent.parent:
        return FireCall(agent)
    raise ConfigError(f"fire reads a payload on stdin. In a shell: superagent ih fire --agent {agent} < FILE")
