"""Takes one due schedule through dispatch, for the REPL, the daemon and a Temporal worker alike."""

from asyncio import CancelledError
from contextlib import suppress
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
from superagent.system.crash_log import report_crash
from superagent.system.processes import SHELL_COULD_NOT_RUN, RunOptions, run_process

QUESTION_SECONDS = 5 * 60
CHECK_SECONDS = 60


async def run_due(app: App, due: Due) -> Outcome | None:
    """Claim, run and log a due schedule.

    Return None if it was cancelled, taken by another process, or skipped by its check.
    """
    scheduler = app.scheduler
    if scheduler is None:
        return None
    run = scheduler.claim(due)
    if run is None:
        return None

    outcome = None
    ending = Ending("interrupted")
    tokens_before = app.agent.conversation.total_tokens
    try:
        skip_reason = await _reason_to_skip(app, scheduler, run)
        if skip_reason:
            ending = Ending("skipped", skip_reason)
        else:
            outcome = await dispatch_run(app, run, scheduler.clock)
            ending = ending_of(app, outcome)
    except SuperagentError as error:
        app.console.show(Note(f"cron: {due.title}: {error}", "error"))
        ending = Ending("failed", str(error))
        outcome = Outcome("failed", exit_code=1, text=str(error))
    except Exception as error:
        outcome = crashed(app, error)
        tokens = app.agent.conversation.total_tokens - tokens_before
        ending = Ending("failed", outcome.text, tokens=tokens, conversation=_stored_conversation_id(app))
    except CancelledError:
        tokens = app.agent.conversation.total_tokens - tokens_before
        ending = Ending("interrupted", tokens=tokens, conversation=_stored_conversation_id(app))
        raise
    finally:
        warning = scheduler.finish(run, ending)
        if warning:
            scheduler.console.show(Note(warning, "warning"))
    if warning:
        await app.notify(warning)
    if outcome and outcome.over_budget and due.kind == "loop":
        with suppress(SuperagentError):  # That may have been its last run.
            app.console.show(Note(scheduler.cancel(due.id), "warning"))
    return outcome


def crashed(app: App, error: Exception) -> Outcome:
    """Report a bug of ours during a run. The outcome is stored, so it leaves out the error's message."""
    report_crash(error, app.project, app.console)
    return Outcome("failed", exit_code=1, text=f"A bug in Superagent ended the run ({type(error).__name__}).")


async def dispatch_run(app: App, run: Run, clock: Clock) -> Outcome:
    """Announce a claimed run, and send its task through dispatch."""
    task = run.task or default_task(app.project).text
    note = run.note
    if run.last_answer:
        note += f"The last run of this job answered:\n{fence('last-answer', run.last_answer)}"
    app.console.show(Note(f"cron: running scheduled job → {one_line(run.task or run.due.title, 200)}"))
    if run.is_reminder:
        note += "This reminder is due now. Do not schedule it again."
        await app.notify(f"Reminder: {task}")
    give_up = partial(clock.sleep, QUESTION_SECONDS)
    loop_id = ""
    if run.due.kind == "loop":
        loop_id = run.due.id
    return await app.dispatch(
        Input(task, source="schedule", note=note, give_up=give_up, just_typed=run.just_typed, loop_id=loop_id)
    )


def ending_of(app: App, outcome: Outcome) -> Ending:
    """Turn the outcome of dispatch into what is recorded about a run."""
    failed = outcome.status != "done"
    run_outcome: RunOutcome = "done"
    if outcome.needed_approval:
        run_outcome = "needs approval"
    elif failed:
        run_outcome = "failed"
    return Ending(
        outcome=run_outcome,
        text=outcome.text,
        tokens=outcome.tokens,
        conversation=_stored_conversation_id(app),
        failed=failed,
    )


async def _reason_to_skip(app: App, scheduler: Scheduler, run: Run) -> str:
    """Run the job's `--if` check, and return why the run is skipped, or "" if it goes ahead."""
    if not run.condition:
        return ""
    argv = ["/bin/sh", "-c", run.condition]
    check = await run_process(argv, app.project.root, RunOptions(CHECK_SECONDS), env=app.project.env)
    # A broken check is a failure, so that the job is not skipped for ever.
    if check.failure or check.exit_code in SHELL_COULD_NOT_RUN:
        raise SuperagentError(f"The --if check {check.ending}. {one_line(check.stderr)}".rstrip())
    if check.exit_code:
        return f"The --if check {check.ending}."
    if run.due.id not in scheduler.jobs.all():
        return "The job was cancelled during its --if check."
    return ""


def _stored_conversation_id(app: App) -> str:
    conversation = app.agent.conversation
    return conversation.id if conversation.stored else ""
