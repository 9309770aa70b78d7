"""What the model's scheduling tools do."""

from dataclasses import replace

from superagent.core.console import Note
from superagent.core.text import JsonObject, compact_json, one_line
from superagent.core.tool import ToolError, ToolResult
from superagent.schedule.cadence import snap
from superagent.schedule.clock import iso
from superagent.schedule.cron_file import Job
from superagent.schedule.listing import entry_json
from superagent.schedule.loops import MAX_DELAY, MIN_DELAY, Loop
from superagent.schedule.runs import check_task, new_id
from superagent.schedule.scheduler import Scheduler
from superagent.schedule.timing import At, Cron, Every, Timing, format_duration, parse_timing

_TIMINGS = ("every_seconds", "cron", "at")
_ARGUMENTS = ("prompt", *_TIMINGS, "label", "scope")


def create(scheduler: Scheduler, args: JsonObject, *, in_repl: bool) -> ToolResult:
    """Schedule a job for the project, or a loop for this conversation."""
    _check_arguments(args)
    now = scheduler.clock.now()
    task = check_task(args["prompt"])
    label = args.get("label") or ""
    every = _text_or_none(args, "every_seconds")
    cron = _text_or_none(args, "cron")
    at = _text_or_none(args, "at")
    timing = parse_timing(now, every, cron, at)

    if args.get("scope") != "conversation":
        job = Job(id=new_id(), task=task, timing=timing, label=label)
        return ToolResult(scheduler.add_job(job))
    if not in_repl:
        raise ToolError("A loop needs the REPL, and this run ends with its answer. Use the scope project.")
    loop = Loop(id=new_id(), task=task, created=now, due=now, label=label)
    return ToolResult(scheduler.add_loop(_with_timing(loop, timing)))


def _check_arguments(args: JsonObject) -> None:
    if "if" in args:
        raise ToolError("Only the user can set a shell check, with /loop add TASK --every 5m --if COMMAND.")
    # Some models fill every optional argument with an empty value.
    given = [name for name, value in args.items() if value]
    for name in given:
        if name not in _ARGUMENTS:
            raise ToolError(
                f'There is no argument "{name}", so nothing was scheduled. Use {", ".join(_ARGUMENTS)}.'
            )
    timings = [name for name in given if name in _TIMINGS]
    if len(timings) != 1:
        raise ToolError(
            'Give exactly one of every_seconds (300), cron ("0 9 * * *") and at ("15:30", "+10m").'
        )


def _text_or_none(args: JsonObject, name: str) -> str | None:
    return str(args[name]) if args.get(name) else None


def _with_timing(loop: Loop, timing: Timing) -> Loop:
    """The first run waits for its time, since the model is already working on the task."""
    match timing:
        case At(moment):
            return replace(loop, due=moment, is_reminder=True)
        case Every(seconds):
            loop = replace(loop, cadence=snap(seconds).seconds)
        case Cron(expression):
            loop = replace(loop, cron=expression)
    due = loop.after(loop.created)
    if due > loop.expires:
        raise ToolError("A loop ends after 7 days, before this one's first run. Use the scope project.")
    return replace(loop, due=due)


def list_all(scheduler: Scheduler) -> ToolResult:
    """List the jobs and loops, as one line of JSON each."""
    lines = [compact_json(entry_json(entry)) for entry in scheduler.entries()]
    return ToolResult("\n".join(lines) or "Nothing is scheduled.")


def wake(scheduler: Scheduler, args: JsonObject) -> ToolResult:
    """Set when the self-paced loop runs next, or end it."""
    loop = scheduler.loops.self_paced()
    if not loop:
        raise ToolError("No self-paced loop is running. The user starts one with /loop TASK.")
    reason = ""
    if args.get("reason"):
        reason = f" · {one_line(args['reason'], 200)}"
    if args.get("stop"):
        scheduler.loops.cancel(loop.id)
        scheduler.console.show(Note(f"Loop {loop.id} ended{reason}"))
        return ToolResult("The loop has ended.")
    if args.get("delay_seconds") is None:
        raise ToolError(f"Give delay_seconds ({MIN_DELAY} to {MAX_DELAY}) and a reason, or stop=true.")
    seconds = scheduler.loops.wake(loop, args["delay_seconds"], bool(args.get("quiet")))
    scheduler.console.show(Note(f"Next iteration in {format_duration(seconds)}{reason}"))
    when = iso(scheduler.clock.now() + seconds)
    return ToolResult(f"The next iteration starts in {seconds} seconds, at {when}. End your turn now.")
