"""The tool through which the model delegates to a sub-agent."""

from collections.abc import Iterable

from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import AgentDefinition

_DESCRIPTION = "Give a task to a sub-agent, and get its final answer. It sees only your prompt."


def subagent_tool(definitions: Iterable[AgentDefinition]) -> Tool:
    """Return the tool, with these sub-agents listed in its description."""
    listing = "\n".join(f"- {agent.name}: {agent.description}" for agent in definitions)
    return builtin_tool(
        name="subagent",
        description=f"{_DESCRIPTION}\n{listing}",
        parameters=object_schema("name", "prompt", name={"type": "string"}, prompt={"type": "string"}),
        run=_run_subagent,
    )


async def _run_subagent(args: JsonObject, context: ToolContext) -> ToolResult:
    return ToolResult(await context.host.run_subagent(args["name"], args["prompt"]))
