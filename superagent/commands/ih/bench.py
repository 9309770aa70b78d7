"""The session as the commands that try a hook need it."""

from superagent.authoring.dry_run import Bench
from superagent.commands.command import Snapshot


def bench_of(snapshot: Snapshot) -> Bench:
    tools = [(tool.name, *tool.aliases) for tool in snapshot.pipeline.tools]
    commands = [each.names for each in snapshot.commands]
    return Bench(snapshot.hooks, snapshot.host, tools, commands)
