"""The tool through which the model loads a skill's body."""

from collections.abc import Mapping

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import Skill
from superagent.hooks.skills import skill_text


def skill_tool(skills: Mapping[str, Skill]) -> Tool:
    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        visible = {name: skill for name, skill in skills.items() if not skill.user_only}
        if skill := visible.get(args["name"]):
            return ToolResult(skill_text(skill))
        advice = did_you_mean(args["name"], visible) or " Use a name that the system prompt lists."
        raise ToolError(f'There is no skill "{args["name"]}".{advice}')

    description = "Load the instructions of a skill that the system prompt lists."
    return builtin_tool("skill", description, object_schema("name", name={"type": "string"}), run)
