"""`superagent cron`: a project's jobs without the REPL."""

import json
import shlex
import sys
import time
from asyncio import CancelledError
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

import click

from superagent.cli.exit_codes import FAILED
from superagent.cli.options import Options
from superagent.cli.running import run_async
from superagent.core.console import Note, Output
from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.core.text import join_paragraphs
from superagent.schedule.clock import iso
from superagent.schedule.cron_file import Job, parse_max_runs
from superagent.schedule.listing import WHO_RUNS_JOBS, entry_json, log_json, log_table, table
from superagent.schedule.runs import check_task, new_id
from superagent.schedule.scheduler import KILL_SWITCHES, Scheduler, schedules_disabled
from superagent.schedule.timing import find_zone, parse_cron, parse_iso, parse_timing
from superagent.ui.plain import PlainConsole
from superagent.ui.stream import is_terminal


def _check_address(context: click.Context, option: click.Parameter, address: str | None) -> str | None:
    if address is None:
        return None
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal():
        raise ConfigError(f'--temporal: "{address}" is not HOST:PORT. Write one like localhost:7233.')
    if not find_spec("temporalio"):
        raise ConfigError("--temporal needs the temporal extra. Reinstall: uv tool install '.[temporal]'")
    return address


_temporal_option = click.option(
    "--temporal", "address", metavar="HOST:PORT", callback=_check_address, help="Use a Temporal server."
)
_queue_option = click.option(
    "--queue", metavar="NAME", help="Temporal's task queue. [default: the project folder's name]"
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_zone_option = click.option(
    "--tz", default="", metavar="ZONE", help="Like Europe/Berlin. [default: local time]"
)
_job_id_argument = click.argument("job_id", metavar="ID")


@click.group()
def cron() -> None:
    """Add, inspect and run the project's scheduled jobs."""


@cron.command()
@click.argument("task", nargs=-1, required=True)
@click.option("--every", metavar="INTERVAL", help="120, 60s, 5m, 2h or 1d.")
@click.option("--cron", "expression", metavar="EXPR", help='Five fields, like "*/5 * * * *", or @daily.')
@click.option("--at", metavar="TIME", help="Once: 15:30, +10m or an ISO 8601 time.")
@_zone_option
@click.option("--label", default="", help="A short name.")
@click.option("--max-runs", metavar="N", help="End after this many runs.")
@click.option("--if", "condition", default="", metavar="COMMAND", help="Run only when this exits 0.")
@_temporal_option
@_queue_option
@click.pass_obj
def add(
    options: Options,
    *,
    task: tuple[str, ...],
    every: str | None,
    expression: str | None,
    at: str | None,
    tz: str,
    label: str,
    max_runs: str | None,
    condition: str,
    address: str | None,
    queue: str | None,
) -> None:
    """Add a job. TASK is a prompt or a slash command."""
    _check_enabled()
    timing = parse_timing(time.time(), every, expression, at, tz)
    run_limit = parse_max_runs(max_runs)
    text = check_task(" ".join(task))
    job = Job(id=new_id(), task=text, timing=timing, label=label, max_runs=run_limit, condition=condition)
    if address:
        _add_to_temporal(job, address, _queue_name(options, queue))
        return
    if job.task.startswith("/"):
        _print(run_async(_add_command_job(options, job)))
    else:
        _print(_scheduler(options).add_job(job))
    PlainConsole().show(Note(WHO_RUNS_JOBS))


def _add_to_temporal(job: Job, address: str, queue: str) -> None:
    from superagent.daemon.temporal import add_job

    run_async(add_job(address, queue, job, Environment.of_process()))
    _print(f"Cron job created: {job.id} · {job.schedule} · Temporal queue {queue} → {job.title}")
    worker = shlex.join(["superagent", "cron", "run", "--temporal", address, "--queue", queue])
    PlainConsole().show(Note(f"It runs on a worker: {worker}"))


async def _add_command_job(options: Options, job: Job) -> str:
    # Only the loaded hooks can say whether a command exists and may be scheduled.
    from superagent.app import App

    async with App(options.config(), PlainConsole()) as app:
        assert app.scheduler
        return app.scheduler.add_job(job)


@cron.command("list")
@_json_option
@_temporal_option
@_queue_option
@click.pass_obj
def list_jobs(options: Options, as_json: bool, address: str | None, queue: str | None) -> None:
    """Show the jobs, with their next and last runs."""
    if address:
        from superagent.daemon import temporal

        entries = run_async(temporal.list_jobs(address, _queue_name(options, queue)))
    else:
        entries = _scheduler(options).jobs.entries()
    if as_json:
        print(json.dumps([entry_json(entry) for entry in entries], indent=2))
    else:
        PlainConsole().show(table(entries, time.time()))


@cron.command()
@_job_id_argument
@_temporal_option
@click.pass_obj
def cancel(options: Options, job_id: str, address: str | None) -> None:
    """Remove a job."""
    if address:
        from superagent.daemon.temporal import cancel_job

        run_async(cancel_job(address, job_id))
        _print(f"Cron job cancelled: {job_id}")
    else:
        scheduler = _scheduler(options)
        job = scheduler.jobs.get(job_id)
        _print(scheduler.cancel(job.id))


@cron.command()
@click.argument("job_id", metavar="ID|all")
@click.pass_obj
def approve(options: Options, job_id: str) -> None:
    """Let a job from .agent/cron.json run on this machine."""
    jobs = _scheduler(options).jobs
    waiting = jobs.unapproved() if job_id == "all" else [jobs.get(job_id)]
    for job in waiting:
        jobs.approve(job)
    reports = [f"Approved:\n{job.describe()}" for job in waiting]
    _print(join_paragraphs(*reports) or "No job waits for approval.")


@cron.command()
@_job_id_argument
@click.pass_obj
def pause(options: Options, job_id: str) -> None:
    """Hold a job back on this machine."""
    jobs = _scheduler(options).jobs
    jobs.pause(jobs.get(job_id))
    _print(f"Job {job_id} is paused.")


@cron.command()
@_job_id_argument
@click.pass_obj
def resume(options: Options, job_id: str) -> None:
    """Let a paused job run again."""
    jobs = _scheduler(options).jobs
    jobs.resume(jobs.get(job_id))
    _print(f"Job {job_id} is resumed.")


@cron.command()
@_job_id_argument
@click.pass_obj
def trigger(options: Options, job_id: str) -> None:
    """Make a job due now, for one extra run."""
    jobs = _scheduler(options).jobs
    jobs.trigger(jobs.get(job_id))
    _print(f"Job {job_id} is due now. An open REPL or `superagent cron run [--once]` runs it.")


@cron.command("next")
@click.argument("expression", metavar="EXPR")
@_zone_option
@click.option("--from", "start", metavar="ISO", help="Start after this time. [default: now]")
@click.option("-n", "number", type=click.IntRange(1, 10_000), default=5, help="How many. [default: 5]")
def next_times(expression: str, tz: str, start: str | None, number: int) -> None:
    """Print the coming times of a cron expression."""
    moment = time.time()
    if start is not None:
        moment = parse_iso(start, tz)
    timing = parse_cron(expression, tz, moment)
    for _ in range(number):
        following = timing.after(moment)
        if following is None:
            break
        print(iso(following, find_zone(tz)))
        moment = following


@cron.command()
@click.argument("job_id", metavar="[ID]", required=False)
@click.option("-n", "number", type=click.IntRange(1), help="Only the last N.")
@_json_option
@click.pass_obj
def log(options: Options, job_id: str | None, number: int | None, as_json: bool) -> None:
    """Show each run's time, outcome, tokens and conversation."""
    scheduler = _scheduler(options)
    scheduler.jobs.log_abandoned_runs()
    runs = [run for run in scheduler.log.read() if job_id in (None, run.id)]
    if number:
        runs = runs[-number:]
    if as_json:
        print(json.dumps([log_json(run) for run in runs], indent=2))
    else:
        scheduler.console.show(log_table(runs))


@cron.command()
@click.option("--once", is_flag=True, help="Run what is due, then exit.")
@_temporal_option
@_queue_option
@click.pass_obj
def run(options: Options, once: bool, address: str | None, queue: str | None) -> None:
    """Serve the jobs in the foreground, until SIGTERM or Ctrl+C."""
    _check_enabled()
    if once and address:
        raise ConfigError("A Temporal worker does not know what is due. Leave out --once or --temporal.")
    queue = _queue_name(options, queue)
    exit_code = run_async(_serve(options, once=once, address=address, queue=queue))
    sys.exit(exit_code)


async def _serve(options: Options, *, once: bool, address: str | None, queue: str) -> int:
    from superagent.app import App
    from superagent.daemon.jobs import serve_due_jobs, serve_jobs

    config = replace(options.config(), user_present=is_terminal(sys.stdin))
    async with App(config, PlainConsole(show_answers=True, ask=False)) as app:
        assert app.scheduler
        if once:
            all_succeeded = await serve_due_jobs(app, app.scheduler)
            return 0 if all_succeeded else FAILED
        with suppress(CancelledError):  # A signal is how a daemon is meant to end.
            if address:
                from superagent.daemon.temporal import serve_queue

                await serve_queue(app, address, queue)
            await serve_jobs(app, app.scheduler)
    return 0


@cron.command()
@click.option(
    "--format", "file_format", type=click.Choice(["systemd", "launchd"]), help="[default: this system's]"
)
@_temporal_option
@_queue_option
@click.pass_obj
def service(options: Options, file_format: str | None, address: str | None, queue: str | None) -> None:
    """Print a systemd user unit or a launchd plist for `cron run`."""
    from superagent.cli.cron_service import service_file

    is_launchd = file_format == "launchd"
    if file_format is None:
        is_launchd = sys.platform == "darwin"
    print(service_file(options, {"temporal": address, "queue": queue}, is_launchd=is_launchd))


def _scheduler(options: Options) -> Scheduler:
    """Return a scheduler that refuses no task, for prompts and for jobs that already exist."""
    return Scheduler(options.project(), PlainConsole(), lambda task: "")


def _queue_name(options: Options, queue: str | None) -> str:
    return queue or options.project().root.name


def _check_enabled() -> None:
    if schedules_disabled(Environment.of_process()):
        raise ConfigError(f"Schedules are switched off. Unset {' and '.join(KILL_SWITCHES)}.")


def _print(text: str) -> None:
    PlainConsole().show(Output(text))
