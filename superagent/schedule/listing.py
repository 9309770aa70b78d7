"""Tables and JSON for the list of schedules and the log of runs."""

from collections.abc import Sequence

from superagent.core.console import Output, Table
from superagent.core.text import JsonObject, one_line
from superagent.schedule.clock import format_local_time, iso
from superagent.schedule.run_log import LoggedRun
from superagent.schedule.runs import ScheduleEntry

WHO_RUNS_JOBS = "It runs while a REPL or `superagent cron run` is open on this project."


def table(entries: Sequence[ScheduleEntry], now: float) -> Table | Output:
    if not entries:
        return Output("Nothing is scheduled.")
    return Table(("ID", "Kind", "Schedule", "Next", "Last", "Task"), [_row(entry, now) for entry in entries])


def _row(entry: ScheduleEntry, now: float) -> tuple[str, ...]:
    next_run = entry.state
    if entry.next_run is not None:
        next_run = format_local_time(entry.next_run, now)
    last_run = "never"
    if entry.last_run:
        last_run = f"{format_local_time(entry.last_run, now)} {entry.last_outcome}".strip()
    task = entry.task
    if entry.label:
        task = f"{entry.label}: {task}"
    return entry.id, entry.kind, one_line(entry.schedule), next_run, last_run, one_line(task)


def entry_json(entry: ScheduleEntry) -> JsonObject:
    values = dict(vars(entry))
    if entry.next_run:
        values["next_run"] = iso(entry.next_run)
    if entry.last_run:
        values["last_run"] = iso(entry.last_run)
    return values


def log_table(runs: Sequence[LoggedRun]) -> Table | Output:
    if not runs:
        return Output("No run is logged.")
    header = ("Time", "ID", "Outcome", "Tokens", "Conversation", "Task")
    return Table(header, [_log_row(run) for run in runs])


def _log_row(run: LoggedRun) -> tuple[str, ...]:
    task = run.title
    if run.text:
        task += f" → {one_line(run.text)}"
    return iso(run.started), run.id, run.outcome, str(run.tokens), run.conversation or "-", task


def log_json(run: LoggedRun) -> JsonObject:
    return vars(run) | {"due": iso(run.due), "started": iso(run.started)}
