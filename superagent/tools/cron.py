"""The model's tools for jobs and loops."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from superagent.console import Note
from superagent.errors import SuperagentError
from superagent.schedule.cadence import snap
from superagent.schedule.clock import iso
from superagent.schedule.cron_file import Job
from superagent.schedule.listing import entry_json
from superagent.schedule.loops import MAX_DELAY, MIN_DELAY, Loop
from superagent.schedule.records import check_task, new_id
from superagent.schedule.scheduler import Scheduler
from superagent.schedule.timing import At, Cron, Every, Timing, parse_timing, spell
from superagent.text import JsonObject, compact_json, one_line
from superagent.tool import Access, Tool, ToolError, ToolResult, object_schema

_TIMINGS = ("every_seconds", "cron", "at")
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
    delay_seconds={"type": "number", "description": f"{MIN_DELAY} to {MAX_DELAY}."},
    reason={"type": "string", "description": "One line for the user: why this delay, or why stop."},
    quiet={"type": "boolean", "description": "Nothing had changed in this iteration."},
    stop={"type": "boolean", "description": "End the loop."},
)


def cron_tools(scheduler: Scheduler, needs_consent: Callable[[str], bool], in_repl: bool) -> list[Tool]:
    tools = [
        Tool(
            "cron_create",
            "Schedule a prompt or slash command. Give exactly one of every_seconds, cron and at. "
            "For a loop that picks its own pace, tell the user to type /loop TASK.",
            _CREATE,
            partial(_create, scheduler, in_repl),
            Access.WRITE,
            confirm=partial(_why_ask, needs_consent),
            argument_aliases={"slash": "prompt"},
        ),
        Tool(
            "cron_list",
            "List scheduled jobs and loops.",
            object_schema(),
            partial(_list, scheduler),
            Access.READ,
        ),
        Tool(
            "cron_cancel",
            "Cancel a scheduled job or loop.",
            object_schema("id", id={"type": "string"}),
            partial(_cancel, scheduler),
            Access.WRITE,
            aliases=("cron_delete",),
        ),
    ]
    if _is_self_paced(scheduler):
        description = "End an iteration of the self-paced loop: say when to run again, or stop."
        tools.append(Tool("schedule_wakeup", description, _WAKEUP, partial(_wake, scheduler), Access.WRITE))
    return tools


def _is_self_paced(scheduler: Scheduler) -> bool:
    try:
        return scheduler.loops.self_paced() is not None
    except SuperagentError:  # The scheduler reports a damaged file; it must not fail every turn.
        return False


def _why_ask(needs_consent: Callable[[str], bool], args: JsonObject) -> str:
    task = args["prompt"].strip()
    return f"It would run the hook command {one_line(task)} on a schedule." if needs_consent(task) else ""


async def _create(scheduler: Scheduler, in_repl: bool, args: JsonObject) -> ToolResult:
    if "if" in args:
        raise ToolError("Only the user can set a shell check, with /loop add TASK --every 5m --if COMMAND.")
    # Some models fill every optional argument with an empty value.
    given = [str(args[key]) if args.get(key) else None for key in _TIMINGS]
    if given.count(None) != 2:
        raise ToolError(
            'Give exactly one of every_seconds (300), cron ("0 9 * * *") and at ("15:30", "+10m").'
        )
    now, task, label = scheduler.clock.now(), check_task(args["prompt"]), args.get("label") or ""
    timing = parse_timing(now, given[0], given[1], given[2])
    if args.get("scope") != "conversation":
        return ToolResult(scheduler.add_job(Job(new_id(), task, timing, label)))
    if not in_repl:
        raise ToolError("A loop needs the REPL, and this run ends with its answer. Use the scope project.")
    return ToolResult(scheduler.add_loop(_timed(Loop(new_id(), task, now, now, label), timing)))


def _timed(loop: Loop, timing: Timing) -> Loop:
    """The first run waits for its time, since the model is at work on the task already."""
    match timing:
        case At(moment):
            return replace(loop, due=moment, is_reminder=True)
        case Every(seconds):
            loop = replace(loop, cadence=snap(seconds).seconds)
        case Cron(expression):
            loop = replace(loop, cron=expression)
    if (due := loop.after(loop.created)) > loop.expires:
        raise ToolError("A loop ends after 7 days, before this one's first run. Use the scope project.")
    return replace(loop, due=due)


async def _list(scheduler: Scheduler, args: JsonObject) -> ToolResult:
    lines = [compact_json(entry_json(entry)) for entry in scheduler.entries()]
    return ToolResult("\n".join(lines) or "Nothing is scheduled.")


async def _cancel(scheduler: Scheduler, args: JsonObject) -> ToolResult:
    return ToolResult(scheduler.cancel(args["id"].strip()))


async def _wake(scheduler: Scheduler, args: JsonObject) -> ToolResult:
    if not (loop := scheduler.loops.self_paced()):
        raise ToolError("No self-paced loop is running. The user starts one with /loop TASK.")
    reason = f" · {one_line(args['reason'], 200)}" if args.get("reason") else ""
    if args.get("stop"):
        scheduler.loops.cancel(loop.id)
        scheduler.console.show(Note(f"Loop {loop.id} ended{reason}"))
        return ToolResult("The loop has ended.")
    if args.get("delay_seconds") is None:
        raise ToolError(f"Give delay_seconds ({MIN_DELAY} to {MAX_DELAY}) and a reason, or stop=true.")
    seconds = scheduler.loops.wake(loop, args["delay_seconds"], bool(args.get("quiet")))
    scheduler.console.show(Note(f"Next iteration in {spell(seconds)}{reason}"))
    when = iso(scheduler.clock.now() + seconds)
    return ToolResult(f"The next iteration starts in {seconds} seconds, at {when}. End your turn now.")
