"""The model's tools for jobs and loops."""

from collections.abc import Callable

from superagent.core.frozen import frozen
from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Tool, ToolContext, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.schedule.scheduler import Scheduler

_CREATE_PARAMETERS = object_schema(
    "prompt",
    prompt={"type": "string", "description": "A prompt, or a slash command with its arguments."},
    every_seconds={"type": "integer", "description": "Repeat at this interval."},
    cron={"type": "string", "description": "Five fields in local time, like 0 9 * * 1-5."},
    at={"type": "string", "description": "Run once: 15:30, +10m or an ISO 8601 time."},
    label={"type": "string", "description": "A short name."},
    scope={
        "type": "string",
        "enum": ["project", "conversation"],
        "description": "project (the default) lasts until cancelled; conversation lasts 7 days.",
    },
)
_WAKEUP_PARAMETERS = object_schema(
    delay_seconds={"type": "number", "description": "60 to 3600."},
    reason={"type": "string", "description": "One line for the user: why this delay, or why stop."},
    quiet={"type": "boolean", "description": "Nothing had changed in this iteration."},
    stop={"type": "boolean", "description": "End the loop."},
)


def cron_tools(scheduler: Scheduler, needs_consent: Callable[[str], bool], in_repl: bool) -> list[Tool]:
    """Return the tools for this scheduler. `needs_consent` tells which tasks the user must approve."""
    calls = _Calls(scheduler, needs_consent, in_repl)
    create = builtin_tool(
        name="cron_create",
        description=(
            "Schedule a prompt or slash command. Give exactly one of every_seconds, cron and at. "
            "For a loop that picks its own pace, tell the user to type /loop TASK."
        ),
        parameters=_CREATE_PARAMETERS,
        run=calls.create,
        confirm=calls.reason_to_ask,
        argument_aliases={"slash": "prompt"},
    )
    list_all = builtin_tool(
        name="cron_list",
        description="List scheduled jobs and loops.",
        parameters=object_schema(),
        run=calls.list_all,
    )
    cancel = builtin_tool(
        name="cron_cancel",
        description="Cancel a scheduled job or loop.",
        parameters=object_schema("id", id={"type": "string"}),
        run=calls.cancel,
    )
    if not scheduler.is_self_paced:
        return [create, list_all, cancel]
    wakeup = builtin_tool(
        name="schedule_wakeup",
        description="End an iteration of the self-paced loop: say when to run again, or stop.",
        parameters=_WAKEUP_PARAMETERS,
        run=calls.wake,
    )
    return [create, list_all, cancel, wakeup]


@frozen
class _Calls:
    """`cron_calls` is imported at the first call, since every start-up offers these tools."""

    scheduler: Scheduler
    needs_consent: Callable[[str], bool]
    in_repl: bool

    def reason_to_ask(self, args: JsonObject) -> str:
        task = args["prompt"].strip()
        if self.needs_consent(task):
            return f"It would run the hook command {one_line(task)} on a schedule."
        return ""

    async def create(self, args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.cron_calls import create

        return create(self.scheduler, args, in_repl=self.in_repl)

    async def list_all(self, args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.cron_calls import list_all

        return list_all(self.scheduler)

    async def cancel(self, args: JsonObject, context: ToolContext) -> ToolResult:
        return ToolResult(self.scheduler.cancel(args["id"].strip()))

    async def wake(self, args: JsonObject, context: ToolContext) -> ToolResult:
        from superagent.tools.cron_calls import wake

        return wake(self.scheduler, args)
