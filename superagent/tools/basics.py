"""Tools that touch nothing."""

from datetime import datetime

from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool


def basic_tools() -> list[Tool]:
    echo_parameters = object_schema("text", text={"type": "string"})
    return [
        builtin_tool("system_date", "The local date, time and time zone.", object_schema(), _date),
        builtin_tool("echo", "Return the text unchanged.", echo_parameters, _echo),
    ]


async def _date(args: JsonObject, context: ToolContext) -> ToolResult:
    now = datetime.now().astimezone()
    return ToolResult(f"{now.isoformat(timespec='seconds')} ({now:%A, %Z})")


async def _echo(args: JsonObject, context: ToolContext) -> ToolResult:
    return ToolResult(args["text"])
