"""The bash tool."""

from superagent.core.environment import AGENT_SHELL_VARIABLE
from superagent.core.secrets import inherited_variables
from superagent.core.text import JsonObject, join_lines
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.processes import RunOptions, run_process

DEFAULT_SECONDS = 120
MAX_SECONDS = 3600

# Nobody can answer an editor or a password prompt.
_UNATTENDED = {"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "GIT_PAGER": "cat", "PAGER": "cat"}


async def _bash(args: JsonObject, context: ToolContext) -> ToolResult:
    if not args["command"].strip():
        raise ToolError("The command is empty. Give a shell line to run.")
    command = [context.project.env.bash(), "-c", "--", args["command"]]
    timeout = min(args.get("timeout") or DEFAULT_SECONDS, MAX_SECONDS)
    env = inherited_variables(context.project) | _UNATTENDED | {AGENT_SHELL_VARIABLE: "1"}
    result = await run_process(command, context.project.root, RunOptions(timeout), env=env)

    text = join_lines(result.stdout.rstrip("\n"), result.stderr.rstrip("\n"))
    failed = result.exit_code != 0
    if failed:
        text = join_lines(text, f"The command {result.ending}.")
    details = {"stdout": result.stdout, "stderr": result.stderr, "exit_code": result.exit_code}
    return ToolResult(text or "(no output)", is_error=failed, details=details)


BASH = builtin_tool(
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
    ),
    run=_bash,
)
