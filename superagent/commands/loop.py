"""`/loop`: starts loops, and adds, lists and cancels jobs."""

from superagent.commands.command import Command, CommandContext, Result
from superagent.core.console import Choice, Output
from superagent.core.errors import SuperagentError
from superagent.permissions.modes import Mode
from superagent.schedule.scheduler import Scheduler

_SUBCOMMANDS = (
    Choice("add", "add", "Add a job to the project: add TASK --every 5m"),
    Choice("list", "list", "Show loops and jobs"),
    Choice("cancel", "cancel", "Cancel one by its id"),
    Choice("stop", "stop", "Stop this conversation's loops"),
)
_OPTIONS = (
    Choice("--every", "--every", "An interval: 120, 60s, 5m, 2h"),
    Choice("--cron", "--cron", 'Five fields: "*/5 * * * *"'),
    Choice("--at", "--at", "Once: 15:30, +10m"),
    Choice("--tz", "--tz", "The zone of --cron or --at"),
    Choice("--label", "--label", "A short name"),
    Choice("--max-runs", "--max-runs", "End after this many runs"),
    Choice("--if", "--if", "A shell check that must exit 0"),
)
_ACTIONS_THAT_ASK = {Mode.DEFAULT: "edits and shell commands", Mode.ACCEPT_EDITS: "shell commands"}


async def _run(context: CommandContext, line: str) -> Result:
    from superagent.schedule.cron_file import Job
    from superagent.schedule.listing import WHO_RUNS_JOBS, table
    from superagent.schedule.loop_line import Cancel, ListAll, StartLoop, StopAll, parse_loop_line

    scheduler = context.scheduler
    assert scheduler, "the command is not offered when schedules are off"
    match parse_loop_line(line, scheduler.clock.now()):
        case ListAll():
            return table(scheduler.entries(), scheduler.clock.now())
        case StopAll():
            return Output(scheduler.stop_loops() or "No loop is running.")
        case Cancel(schedule_id):
            return Output(scheduler.cancel(schedule_id))
        case StartLoop(task, seconds):
            return _start(context, scheduler, task, seconds)
        case Job() as job:
            message = scheduler.add_job(job)
            if not context.in_repl:
                message += f"\n{WHO_RUNS_JOBS}"
            return Output(message)


def _start(context: CommandContext, scheduler: Scheduler, task: str, seconds: int | None) -> Output:
    from superagent.schedule.cadence import snap
    from superagent.schedule.default_task import default_task
    from superagent.schedule.loops import Loop
    from superagent.schedule.runs import new_id
    from superagent.schedule.timing import format_duration

    cadence = 0 if seconds is None else snap(seconds).seconds
    _check_may_loop(context, task)
    details = []
    if not task:
        details.append(f"Default task: {default_task(context.project).source}.")
    if seconds and seconds != cadence:
        details.append(
            f"{format_duration(seconds)} was rounded to {format_duration(cadence)}, "
            "the nearest clean cadence."
        )
    now = scheduler.clock.now()
    loop = Loop(id=new_id(), task=task, created=now, due=now, cadence=cadence)
    confirmation = scheduler.add_loop(loop, typed=bool(task))
    context.conversation.save()
    details.append("It runs now, and ends after 7 days. Esc stops it.")
    actions = _ACTIONS_THAT_ASK.get(context.mode)
    if actions:
        details.append(
            f"In {context.mode} mode, {actions} ask first; a question left for 5 minutes is denied. "
            "/permissions changes the mode, and auto suits loops."
        )
    return Output("\n".join([confirmation, *details]))


def _check_may_loop(context: CommandContext, task: str) -> None:
    if not context.in_repl:
        raise SuperagentError(
            "A loop needs the REPL, and a one-shot run ends at once. "
            "Start `superagent`, or add a job: /loop add TASK --every 5m"
        )
    if context.mode == Mode.PLAN:
        raise SuperagentError("A loop cannot start in plan mode. Leave it first: /permissions default")
    if not context.model and not task.startswith("/"):
        raise SuperagentError("This loop needs a model, and none is set up. Connect one first: /model setup")


def _complete(context: CommandContext, words: list[str]) -> list[Choice]:
    match words:
        case []:
            return list(_SUBCOMMANDS)
        case ["add", _, *_] if not words[-1].startswith("--"):
            return [option for option in _OPTIONS if option.value not in words]
        case ["cancel"] if context.scheduler:
            try:
                entries = context.scheduler.entries()
            except SuperagentError:
                return []
            return [Choice(entry.id, entry.id, entry.label or entry.task) for entry in entries]
    return []


LOOP = Command(
    name="loop",
    description="Repeat a task; `add`, `list` and `cancel` manage jobs.",
    run=_run,
    usage="[INTERVAL] [TASK]",
    complete=_complete,
)
