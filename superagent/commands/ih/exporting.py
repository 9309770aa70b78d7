"""`/ih export`, and `ih fire`, which the exported entries call."""

from typing import NamedTuple

import click

from superagent.commands.command import CommandContext, Result
from superagent.commands.ih.parsing import action
from superagent.core.console import Output
from superagent.core.errors import ConfigError


class FireCall(NamedTuple):
    """The command line answers this itself, with no session: it runs on each of the agent's tool calls."""

    agent: str


@click.command()
@click.option("--agents", metavar="A,B", multiple=True, required=True, help="Of claude, codex and gemini.")
@click.option("--remove", is_flag=True, help="Take the exported entries out again.")
@action
async def export(snapshot: CommandContext, agents: tuple[str, ...], remove: bool) -> Result:
    """Make the active internal hooks work inside other agents."""
    from superagent.export.exporting import export_hooks, remove_exports

    return Output((remove_exports if remove else export_hooks)(snapshot.hooks, agents))


@click.command()
@click.option("--agent", metavar="NAME", required=True, help="claude, codex or gemini.")
@click.pass_context
def fire(context: click.Context, agent: str) -> FireCall:
    """Answer another agent's hook payload, which comes on stdin."""
    if context.parent and context.parent.parent:
        return FireCall(agent)
    raise ConfigError(f"fire reads a payload on stdin. In a shell: superagent ih fire --agent {agent} < FILE")
