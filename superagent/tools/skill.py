"""The tool through which the model loads a skill's body."""

from collections.abc import Mapping
from functools import partial

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.hooks.definitions import Skill
from superagent.hooks.skills import skill_text


def skill_tool(skills: Mapping[str, Skill]) -> Tool:
    """Return the tool that loads these skills."""
    return builtin_tool(
        name="skill",
        description="Load the instructions of a skill that the system prompt lists.",
        parameters=object_schema("name", name={"type": "string"}),
        run=partial(_load_skill, skills),
    )


async def _load_skill(skills: Mapping[str, Skill], args: JsonObject, context: ToolContext) -> ToolResult:
    requested = args["name"]
    visible = {name: skill for name, skill in skills.items() if not skill.user_only}
    if requested not in visible:
        advice = did_you_mean(requested, visible) or " Use a name that the system prompt lists."
        raise ToolError(f'There is no skill "{requested}".{advice}')
    return ToolResult(skill_text(visible[requested]))
