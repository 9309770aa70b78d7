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


async def create(scheduler: Scheduler, in_repl: bool, args: JsonObject) -> ToolResult:
    if "if" in args:
        raise ToolError("Only the user can set a shell check, with /loop add TASK --every 5m --if COMMAND.")
    # Some models fill every optional argument with an empty value.
    if unknown := [key for key, value in args.items() if value and key not in _ARGUMENTS]:
        raise ToolError(
            f'There is no argument "{unknown[0]}", so nothing was scheduled. Use {", ".join(_ARGUMENTS)}.'
        )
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


async def list_all(scheduler: Scheduler) -> ToolResult:
    lines = [compact_json(entry_json(entry)) for entry in scheduler.entries()]
    return ToolResult("\n".join(lines) or "Nothing is scheduled.")


async def cancel(scheduler: Scheduler, args: JsonObject) -> ToolResult:
    return ToolResult(scheduler.cancel(args["id"].strip()))


async def wake(scheduler: Scheduler, args: JsonObject) -> ToolResult:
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
    scheduler.console.show(Note(f"Next iteration in {format_duration(seconds)}{reason}"))
    when = iso(scheduler.clock.now() + seconds)
    return ToolResult(f"The next iteration starts in {seconds} seconds, at {when}. End your turn now.")
