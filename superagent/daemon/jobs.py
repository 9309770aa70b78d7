"""Serves a project's jobs with no terminal. Each run is a fresh conversation."""

from typing import NoReturn

from superagent.app import App
from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.text import count
from superagent.daemon.scheduled import run_due
from superagent.schedule.runs import Due
from superagent.schedule.scheduler import RETRY_SECONDS, Scheduler


async def serve_jobs(app: App, scheduler: Scheduler) -> NoReturn:
    _report_unapproved(scheduler)
    jobs = count(len(scheduler.upcoming()), "job")
    app.console.show(Note(f"cron: serving {jobs} in {app.project.root}"))
    while True:
        try:
            await _run_afresh(app, await scheduler.next_due())
        except SuperagentError as error:  # Such as a settings file in the middle of an edit.
            app.console.show(Note(f"cron: {error}", "error"))
            await scheduler.clock.sleep(RETRY_SECONDS)


async def serve_due_jobs(app: App, scheduler: Scheduler) -> bool:
    """Run each job that is due now, once. True when none failed."""
    _report_unapproved(scheduler)
    dues = [due for due in scheduler.upcoming() if due.time <= scheduler.clock.now()]
    if not dues:
        app.console.show(Note("cron: no job is due."))
    went_well = [await _run_afresh(app, due) for due in dues]
    return all(went_well)


async def start_afresh(app: App) -> None:
    """A run that never reached the model leaves its conversation as good as new."""
    if app.agent.conversation.stored:
        await app.new_conversation()
    app.agent.conversation.unattended = True


async def _run_afresh(app: App, due: Due) -> bool:
    await start_afresh(app)
    outcome = await run_due(app, due)
    return outcome is None or (outcome.status == "done" and not outcome.needed_approval)


def _report_unapproved(scheduler: Scheduler) -> None:
    for job in scheduler.jobs.unapproved():
        text = f"cron: {job.title} will not run until: superagent cron approve {job.id}"
        scheduler.console.show(Note(text, "warning"))
