"""The tool through which the model delegates to a sub-agent."""

from collections.abc import Callable, Mapping

from superagent.core.text import JsonObject, join_lines
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import AgentDefinition
from superagent.hooks.naming import find_named
from superagent.tools.listing_budget import list_within_budget, search

_DESCRIPTION = "Give a task to a sub-agent, and get its final answer. It sees only your prompt."


def subagent_tool(
    definitions: Mapping[str, AgentDefinition], only_reads: Callable[[AgentDefinition], bool]
) -> Tool:
    """Return the tool, with these sub-agents listed in its description."""
    agents = sorted(definitions.values(), key=lambda agent: agent.is_foreign)
    listing = list_within_budget(agents)
    text = {"type": "string"}
    parameters = object_schema("name", "prompt", name=text, prompt=text)
    more = ""
    if listing.left_out:
        parameters = object_schema(name=text, prompt=text, query=text)
        more = f'{listing.left_out:,} more are not listed. To search them, give only "query".'

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        if "name" in args and "prompt" in args:
            return ToolResult(await context.host.run_subagent(args["name"], args["prompt"]))
        if "query" not in args:
            raise ToolError('Give "name" and "prompt", or else "query".')
        return ToolResult(search(agents, args["query"]))

    def has_effects(args: JsonObject) -> bool:
        definition = find_named(definitions, str(args.get("name")))
        return definition is None or not only_reads(definition)

    return builtin_tool(
        name="subagent",
        description=join_lines(_DESCRIPTION, listing.text, more),
        parameters=parameters,
        run=run,
        has_effects=has_effects,
    )
