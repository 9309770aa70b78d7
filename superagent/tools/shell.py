"""The bash tool."""

from superagent.core.text import JsonObject
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.processes import RunOptions, run_process

DEFAULT_SECONDS = 120
MAX_SECONDS = 3600

# Nobody can answer an editor or a password prompt.
_UNATTENDED = {"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "GIT_PAGER": "cat", "PAGER": "cat"}


def bash_tool() -> Tool:
    return builtin_tool(
        "bash",
        "Run a shell command in the project's folder. Each call is a new shell with no input. "
        "Use the file and search tools to read, find and edit files.",
        object_schema(
            "command",
            command={"type": "string"},
            timeout={
                "type": "number",
                "minimum": 0,
                "description": f"Seconds (default {DEFAULT_SECONDS}, at most {MAX_SECONDS}).",
            },
        ),
        _run,
    )


async def _run(args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    if not args["command"].strip():
        raise ToolError("The command is empty. Give a shell line to run.")
    done = await run_process(
        [project.env.bash(), "-c", "--", args["command"]],
        project.root,
        RunOptions(min(args.get("timeout") or DEFAULT_SECONDS, MAX_SECONDS)),
        env=project.env.copy() | _UNATTENDED,
    )
    failed = done.exit_code != 0
    parts = (
        done.stdout.rstrip("\n"),
        done.stderr.rstrip("\n"),
        f"The command {done.ending}." if failed else "",
    )
    details = {"stdout": done.stdout, "stderr": done.stderr, "exit_code": done.exit_code}
    return ToolResult("\n".join(filter(None, parts)) or "(no output)", failed, details=details)
