"""Serves a project's jobs with no terminal. Each run is a fresh conversation."""

from typing import NoReturn

from superagent.app import App
from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.text import count
from superagent.daemon.scheduled import run_due
from superagent.schedule.runs import Due
from superagent.schedule.scheduler import RETRY_SECONDS, Scheduler
from superagent.system.crash_log import report_crash


async def serve_jobs(app: App, scheduler: Scheduler) -> NoReturn:
    """Run each job as it comes due, until cancelled."""
    scheduler.unattended = True
    _report_unapproved(scheduler)
    jobs = count(len(scheduler.upcoming()), "job")
    app.console.show(Note(f"cron: serving {jobs} in {app.project.root}"))
    while True:
        try:
            due = await scheduler.next_due()
            await _run_job(app, due)
        except SuperagentError as error:  # Such as a settings file in the middle of an edit.
            app.console.show(Note(f"cron: {error}", "error"))
            await scheduler.clock.sleep(RETRY_SECONDS)
        except Exception as error:
            report_crash(error, app.project, app.console)
            await scheduler.clock.sleep(RETRY_SECONDS)


async def serve_due_jobs(app: App, scheduler: Scheduler) -> bool:
    """Run each job that is due now, once. Return True if all could start, and none failed."""
    scheduler.unattended = True
    _report_unapproved(scheduler)
    dues = [due for due in scheduler.upcoming() if due.time <= scheduler.clock.now()]
    if not dues and not scheduler.storage_failed:
        app.console.show(Note("cron: no job is due."))
    succeeded = [await _run_job(app, due) for due in dues]
    return all(succeeded) and not scheduler.storage_failed


async def use_empty_conversation(app: App) -> None:
    """Start a new conversation, unless the last run never reached the model and left this one empty."""
    if app.agent.conversation.stored:
        await app.new_conversation()
    app.agent.conversation.mark_unattended()


async def _run_job(app: App, due: Due) -> bool:
    """Run the job in an empty conversation. Return False if it failed or needed approval."""
    await use_empty_conversation(app)
    outcome = await run_due(app, due)
    if outcome is None:
        return True
    return outcome.status == "done" and not outcome.needed_approval


def _report_unapproved(scheduler: Scheduler) -> None:
    for job in scheduler.jobs.unapproved():
        text = f"cron: {job.title} will not run until: superagent cron approve {job.id}"
        scheduler.console.show(Note(text, "warning"))
