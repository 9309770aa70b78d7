"""The model's tools for jobs and loops."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Tool, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.schedule.scheduler import Scheduler

_CREATE = object_schema(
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
_WAKEUP = object_schema(
    delay_seconds={"type": "number", "description": "60 to 3600."},
    reason={"type": "string", "description": "One line for the user: why this delay, or why stop."},
    quiet={"type": "boolean", "description": "Nothing had changed in this iteration."},
    stop={"type": "boolean", "description": "End the loop."},
)


def cron_tools(scheduler: Scheduler, needs_consent: Callable[[str], bool], in_repl: bool) -> list[Tool]:
    tools = [
        builtin_tool(
            "cron_create",
            "Schedule a prompt or slash command. Give exactly one of every_seconds, cron and at. "
            "For a loop that picks its own pace, tell the user to type /loop TASK.",
            _CREATE,
            lambda args, context: _calls().create(scheduler, in_repl, args),
            confirm=partial(_why_ask, needs_consent),
            argument_aliases={"slash": "prompt"},
        ),
        builtin_tool(
            "cron_list",
            "List scheduled jobs and loops.",
            object_schema(),
            lambda args, context: _calls().list_all(scheduler),
        ),
        builtin_tool(
            "cron_cancel",
            "Cancel a scheduled job or loop.",
            object_schema("id", id={"type": "string"}),
            lambda args, context: _calls().cancel(scheduler, args),
        ),
    ]
    if scheduler.is_self_paced:
        description = "End an iteration of the self-paced loop: say when to run again, or stop."
        tools.append(
            builtin_tool(
                "schedule_wakeup",
                description,
                _WAKEUP,
                lambda args, context: _calls().wake(scheduler, args),
            )
        )
    return tools


def _why_ask(needs_consent: Callable[[str], bool], args: JsonObject) -> str:
    task = args["prompt"].strip()
    return f"It would run the hook command {one_line(task)} on a schedule." if needs_consent(task) else ""


def _calls() -> ModuleType:
    """Loaded at the first call, since every start-up offers these tools."""
    from superagent.tools import cron_calls

    return cron_calls
