"""The tool through which the model delegates to a sub-agent."""

from collections.abc import Iterable

from superagent.core.host import Host
from superagent.core.text import JsonObject
from superagent.core.tool import Access, Tool, ToolResult, object_schema
from superagent.hooks.definitions import AgentDefinition


def subagent_tool(definitions: Iterable[AgentDefinition], host: Host) -> Tool:
    async def run(args: JsonObject) -> ToolResult:
        return ToolResult(await host.run_subagent(args["name"], args["prompt"]))

    listed = "\n".join(f"- {each.name}: {each.description}" for each in definitions)
    description = f"Give a task to a sub-agent, and get its final answer. It sees only your prompt.\n{listed}"
    parameters = object_schema("name", "prompt", name={"type": "string"}, prompt={"type": "string"})
    # Delegating changes nothing by itself: each call that the sub-agent makes is judged like any other.
    return Tool("subagent", description, parameters, run, Access.READ)
