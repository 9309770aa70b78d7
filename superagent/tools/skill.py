"""The tool through which the model loads a skill's body, or searches for a skill."""

from collections.abc import Mapping

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import Skill
from superagent.hooks.naming import find_named
from superagent.hooks.skills import load_skill
from superagent.tools.listing_budget import search


def skill_tool(skills: Mapping[str, Skill]) -> Tool:
    """Return the tool that loads these skills."""

    def visible() -> dict[str, Skill]:
        return {name: skill for name, skill in skills.items() if not skill.user_only}

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        requested = args.get("name")
        if not requested and args.get("query"):
            return ToolResult(search(list(visible().values()), args["query"]))
        if not requested:
            raise ToolError('Give a skill\'s "name", or a "query" to search for one.')
        skill = find_named(visible(), requested)
        if skill is None:
            advice = did_you_mean(requested, visible()) or " Use a name that the system prompt lists."
            raise ToolError(f'There is no skill "{requested}".{advice}')
        return ToolResult(load_skill(skill, context.host))

    def switches_hooks_on(args: JsonObject) -> bool:
        skill = find_named(skills, str(args.get("name")))
        return skill is not None and skill.has_hooks

    return builtin_tool(
        name="skill",
        description="Load the instructions of a skill that the system prompt lists.",
        parameters=object_schema(
            name={"type": "string"},
            query={"type": "string", "description": "In place of a name: words to search all skills for."},
        ),
        run=run,
        has_effects=switches_hooks_on,  # The calls after it must meet its gates.
    )
