"""The shell tools, as the model sees them. What they do is in shell_calls.py, which loads on first use."""

from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.background import BackgroundCommands

DEFAULT_SECONDS = 120
MAX_SECONDS = 3600


def shell_tools(background: BackgroundCommands) -> list[Tool]:
    async def bash(args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.shell_calls import run_line

        timeout = min(args.get("timeout") or DEFAULT_SECONDS, MAX_SECONDS)
        return await run_line(args, context, background, timeout)

    async def bash_output(args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.shell_calls import read_output

        command = background.find(args["id"], context.host)
        return await read_output(command, context, wait=min(args.get("wait", 0), MAX_SECONDS))

    async def bash_stop(args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.shell_calls import stop

        return await stop(background.find(args["id"], context.host), context, background)

    return [
        builtin_tool(
            name="bash",
            description=(
                "Run a shell command in the project's folder. Each call is a new shell with no input. "
                "Use the file and search tools to read, find and edit files."
            ),
            parameters=object_schema(
                "command",
                command={"type": "string"},
                timeout={
                    "type": "number",
                    "minimum": 0,
                    "description": f"Seconds (default {DEFAULT_SECONDS}, at most {MAX_SECONDS}).",
                },
                background={"type": "boolean", "description": "Return an id at once, with no timeout."},
                unsandboxed={"type": "boolean", "description": "Only after a result says to use it."},
            ),
            run=bash,
        ),
        builtin_tool(
            name="bash_output",
            description="Get a background command's new output.",
            parameters=object_schema(
                "id",
                id={"type": "string"},
                wait={"type": "number", "minimum": 0, "description": "Seconds to wait for its end."},
            ),
            run=bash_output,
        ),
        builtin_tool(
            name="bash_stop",
            description="End a background command.",
            parameters=object_schema("id", id={"type": "string"}),
            run=bash_stop,
        ),
    ]
