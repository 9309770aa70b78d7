"""Takes one due schedule through dispatch, for the REPL, the daemon and a Temporal worker alike."""

from asyncio import CancelledError
from dataclasses import replace
from functools import partial

from superagent.app import App
from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.text import fence, one_line
from superagent.dispatch import Input, Outcome
from superagent.schedule.clock import Clock
from superagent.schedule.default_task import default_task
from superagent.schedule.runs import Due, Ending, Run, RunOutcome
from superagent.schedule.scheduler import Scheduler
from superagent.system.processes import SHELL_COULD_NOT_RUN, RunOptions, run_process

QUESTION_SECONDS = 5 * 60
CHECK_SECONDS = 60


async def run_due(app: App, due: Due) -> Outcome | None:
    """None when it was cancelled, taken by another process, or skipped by its check."""
    scheduler = app.scheduler
    if not scheduler or not (run := scheduler.claim(due)):
        return None
    outcome, ending = None, Ending("interrupted")
    spent = app.agent.conversation.total_tokens
    try:
        if skip := await _check(app, run.condition):
            ending = Ending("skipped", skip)
        elif run.condition and due.id not in scheduler.jobs.all():
            ending = Ending("skipped", "The job was cancelled during its --if check.")
        else:
            outcome = await dispatch_run(app, run, scheduler.clock)
            ending = ending_of(app, outcome)
    except SuperagentError as error:
        app.console.show(Note(f"cron: {due.title}: {error}", "error"))
        ending = Ending("failed", str(error))
        outcome = Outcome("failed", exit_code=1, text=str(error))
    except CancelledError:
        tokens = app.agent.conversation.total_tokens - spent
        ending = replace(ending, tokens=tokens, conversation=_conversation(app))
        raise
    finally:
        news = _finish(scheduler, run, ending)
    if news:
        await app.notify(news)
    return outcome


async def dispatch_run(app: App, run: Run, clock: Clock) -> Outcome:
    task, note = run.task or default_task(app.project)[1], run.note
    if run.last_answer:
        note += f"The last run of this job answered:\n{fence('last-answer', run.last_answer)}"
    app.console.show(Note(f"cron: running scheduled job → {one_line(run.task or run.due.title, 200)}"))
    if run.is_reminder:
        note += "This reminder is due now. Do not schedule it again."
        await app.notify(f"Reminder: {task}")
    give_up = partial(clock.sleep, QUESTION_SECONDS)
    return await app.dispatch(Input(task, source="schedule", note=note, give_up=give_up))


def ending_of(app: App, outcome: Outcome) -> Ending:
    ended: RunOutcome = "done" if outcome.status == "done" else "failed"
    word: RunOutcome = "needs approval" if outcome.needed_approval else ended
    return Ending(word, outcome.text, outcome.tokens, _conversation(app), ended == "failed")


async def _check(app: App, condition: str) -> str:
    """Why the run is skipped, or nothing. A broken check is a failure, so that it is not skipped for ever."""
    if not condition:
        return ""
    check = await run_process(
        ["/bin/sh", "-c", condition], app.project.root, RunOptions(CHECK_SECONDS), env=app.project.env
    )
    if check.failure or check.exit_code in SHELL_COULD_NOT_RUN:
        raise SuperagentError(f"The --if check {check.ending}. {one_line(check.stderr)}".rstrip())
    return f"The --if check {check.ending}." if check.exit_code else ""


def _finish(scheduler: Scheduler, run: Run, ending: Ending) -> str:
    if news := scheduler.finish(run, ending):
        scheduler.console.show(Note(news, "warning"))
    return news


def _conversation(app: App) -> str:
    conversation = app.agent.conversation
    return conversation.id if conversation.stored else ""
