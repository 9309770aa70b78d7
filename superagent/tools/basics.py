"""system_date and echo, which touch nothing."""

from datetime import datetime

from superagent.core.text import JsonObject
from superagent.core.tool import ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool


async def _system_date(args: JsonObject, context: ToolContext) -> ToolResult:
    now = datetime.now().astimezone()
    return ToolResult(f"{now.isoformat(timespec='seconds')} ({now:%A, %Z})")


async def _echo(args: JsonObject, context: ToolContext) -> ToolResult:
    return ToolResult(args["text"])


SYSTEM_DATE = builtin_tool(
    name="system_date",
    description="The local date, time and time zone.",
    parameters=object_schema(),
    run=_system_date,
)
ECHO = builtin_tool(
    name="echo",
    description="Return the text unchanged.",
    parameters=object_schema("text", text={"type": "string"}),
    run=_echo,
)
