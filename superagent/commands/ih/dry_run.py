"""The session as the commands that try a hook need it."""

from superagent.authoring.dry_run import DryRunSession
from superagent.commands.command import CommandContext


def bench_of(snapshot: CommandContext) -> DryRunSession:
    tools = [(tool.name, *tool.aliases) for tool in snapshot.pipeline.tools]
    commands = [each.names for each in snapshot.commands]
    return DryRunSession(snapshot.hooks, snapshot.host, tools, commands)
