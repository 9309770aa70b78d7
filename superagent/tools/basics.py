"""Tools that touch nothing."""

from datetime import datetime

from superagent.core.text import JsonObject
from superagent.core.tool import Access, Tool, ToolResult, object_schema


def basic_tools() -> list[Tool]:
    echo_parameters = object_schema("text", text={"type": "string"})
    return [
        Tool("system_date", "The local date, time and time zone.", object_schema(), _date, Access.READ),
        Tool("echo", "Return the text unchanged.", echo_parameters, _echo, Access.READ),
    ]


async def _date(args: JsonObject) -> ToolResult:
    now = datetime.now().astimezone()
    return ToolResult(f"{now.isoformat(timespec='seconds')} ({now:%A, %Z})")


async def _echo(args: JsonObject) -> ToolResult:
    return ToolResult(args["text"])
