"""Builds what the commands that run a hook on test input need from the session."""

from superagent.authoring.dry_run import DryRunSession
from superagent.commands.command import CommandContext


def dry_run_session(context: CommandContext) -> DryRunSession:
    tools = [(tool.name, *tool.aliases) for tool in context.pipeline.tools]
    commands = [command.names for command in context.commands]
    return DryRunSession(
        hub=context.hooks, host=context.host, tools=tools, commands=commands, runners=context.hooks.runners
    )
