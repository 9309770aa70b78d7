"""The tool through which the model delegates to a sub-agent."""

from collections.abc import Iterable

from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import AgentDefinition


def subagent_tool(definitions: Iterable[AgentDefinition]) -> Tool:
    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        return ToolResult(await context.host.run_subagent(args["name"], args["prompt"]))

    listed = "\n".join(f"- {each.name}: {each.description}" for each in definitions)
    description = f"Give a task to a sub-agent, and get its final answer. It sees only your prompt.\n{listed}"
    parameters = object_schema("name", "prompt", name={"type": "string"}, prompt={"type": "string"})
    return builtin_tool("subagent", description, parameters, run)
