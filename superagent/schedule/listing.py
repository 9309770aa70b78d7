"""Schedules as people read them."""

from collections.abc import Sequence

from superagent.core.console import Output, Table
from superagent.core.text import JsonObject, one_line
from superagent.schedule.clock import iso, shown
from superagent.schedule.run_log import LoggedRun
from superagent.schedule.runs import ScheduleEntry

WHO_RUNS_JOBS = "It runs while a REPL or `superagent cron run` is open on this project."


def table(entries: Sequence[ScheduleEntry], now: float) -> Table | Output:
    if not entries:
        return Output("Nothing is scheduled.")
    return Table(("ID", "Kind", "Schedule", "Next", "Last", "Task"), [_row(entry, now) for entry in entries])


def _row(entry: ScheduleEntry, now: float) -> tuple[str, ...]:
    upcoming = entry.state if entry.next_run is None else shown(entry.next_run, now)
    last = f"{shown(entry.last_run, now)} {entry.last_outcome}".strip() if entry.last_run else "never"
    task = f"{entry.label}: {entry.task}" if entry.label else entry.task
    return entry.id, entry.kind, one_line(entry.schedule), upcoming, last, one_line(task)


def entry_json(entry: ScheduleEntry) -> JsonObject:
    times = {"next_run": entry.next_run, "last_run": entry.last_run}
    return vars(entry) | {key: moment and iso(moment) for key, moment in times.items()}


def log_table(runs: Sequence[LoggedRun]) -> Table | Output:
    if not runs:
        return Output("No run is logged.")
    header = ("Time", "ID", "Outcome", "Tokens", "Conversation", "Task")
    return Table(header, [_log_row(run) for run in runs])


def _log_row(run: LoggedRun) -> tuple[str, ...]:
    task = f"{run.title} → {one_line(run.text)}" if run.text and run.outcome != "done" else run.title
    return iso(run.started), run.id, run.outcome, str(run.tokens), run.conversation or "-", task


def log_json(run: LoggedRun) -> JsonObject:
    return vars(run) | {"due": iso(run.due), "started": iso(run.started)}
