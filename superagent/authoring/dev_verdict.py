"""`/ih dev` with an event: runs the hook's handlers as the agent would, and shows their verdict."""

from superagent.authoring.dry_run import NO_DECISION, DryRunSession, EventRun, run_event
from superagent.authoring.hints import result_problems
from superagent.core.console import Note, Output, Progress, activity
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject, compact_json, join_lines
from superagent.hooks.definitions import Hook
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.hub import HookHub
from superagent.system.processes import ProcessResult


async def show_verdict(
    session: DryRunSession, hook: Hook, event: Event, fields: JsonObject, *, payload_label: str
) -> None:
    """Raise SuperagentError if a handler fails, or prints a reply that would be ignored."""
    hub = session.hub
    with activity(hub.console, f"hook {hook.name}"):
        run = await run_event(session, hook, event, fields)
    for result in run.results:
        _show_run(hub, result, payload_label)
    hub.console.show(Output(join_lines(*_effects(run), _verdict_line(run))))

    problems = [problem for result in run.results for problem in result_problems(hook, result)]
    if problems:
        raise SuperagentError(join_lines(*dict.fromkeys(problems)))


def run_summary(run: ProcessResult) -> str:
    outcome = run.failure or f"exit {run.exit_code}"
    return f"{outcome} · {run.seconds * 1000:,.0f} ms"


def _show_run(hub: HookHub, result: HandlerResult, payload_label: str) -> None:
    run = result.run
    hub.console.show(Note(f"$ {result.handler.action} < {payload_label}"))
    if run.stderr.strip():
        hub.console.show(Progress(run.stderr.rstrip("\n")))
    hub.console.show(Output(join_lines(run.stdout.rstrip("\n"), run_summary(run))))


def _effects(run: EventRun) -> list[str]:
    """Describe what the replies do besides deciding."""
    lines = []
    key = REWRITABLE.get(run.context.event)
    if key and run.verdict.fields[key] != run.context.fields[key]:
        lines.append(f"New {key}: {compact_json(run.verdict.fields[key])}")
    for result in run.results:
        if result.handler.is_async:  # Its reply is ignored.
            continue
        if result.reply.context:
            lines.append(f"For the model: {result.reply.context}")
        if result.reply.message:
            lines.append(f"For the user: {result.reply.message}")
    return lines


def _verdict_line(run: EventRun) -> str:
    decision = run.verdict.decision
    if not run.results:
        return f"Verdict: {NO_DECISION}. No handler matches: {'; '.join(run.skipped)}."
    if decision is None:
        return f"Verdict: {NO_DECISION}"
    deciding = [result for result in run.results if result.decision == decision]
    reason = join_lines(*map(_reason, deciding))
    return f"Verdict: {decision}. {reason}" if reason else f"Verdict: {decision}"


def _reason(result: HandlerResult) -> str:
    if result.reply.failure:
        return "A gate that fails blocks the call."
    return result.reply.reason.strip()
