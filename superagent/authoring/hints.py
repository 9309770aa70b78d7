"""What to do about a run that failed, or whose reply was ignored."""

from superagent.authoring.diagnostics import (
    fix_for,
    has_crashed,
    has_timed_out,
    ignored_reply_hints,
    was_interrupted,
)
from superagent.authoring.dry_run import describe_crash
from superagent.authoring.journal_entries import JournalEntry
from superagent.authoring.listing import all_handlers
from superagent.authoring.sandboxing import sandbox_hint
from superagent.core.text import join_lines
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Hook, Program
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.hub import HookHub

_EXIT_CODES = "Exit 0 to let a call through, or 2 to deny it; any other code is a failure."


def hints_for(hub: HookHub, entry: JournalEntry) -> list[str]:
    hook = hub.active.get(entry.hook)
    never_answered = was_interrupted(entry.failure) or has_timed_out(entry.failure)
    if never_answered and hook and _ran_as_worker(hook, entry):
        return ['A worker answers line by line. If yours first reads all its input, remove "mode": "worker".']
    if was_interrupted(entry.failure):
        return ['If it hangs, give it a "timeout", and try it with `superagent ih dev`.']
    if entry.has_failed:
        hint = sandbox_hint(hook, entry.failure, entry.stderr)
        return [hint or fix_for(entry.failure, entry.stderr) or _general_fix(entry)]
    if entry.kind == "event" and not entry.decision:
        return _reply_hints(hook, entry)
    return []


def result_problems(hook: Hook, result: HandlerResult) -> list[str]:
    """Describe what is wrong with a run that was not journalled, with the hints that the log would give."""
    handler = result.handler
    run = result.run
    failure = result.reply.full_failure or describe_crash(handler.action, run)
    if failure:
        fix = sandbox_hint(hook, failure, run.stderr) or fix_for(failure, run.stderr)
        if not fix and run.exit_code == 1 and not has_crashed(run.stderr):
            fix = _EXIT_CODES
        return [join_lines(f"The handler could not run: {failure}.", fix)]
    if result.decision:
        return []
    hints = ignored_reply_hints(
        run.stdout,
        run.stderr,
        payload_keys=result.context.payload,
        is_native=handler.dialect is replies,
        can_block=_takes_decision(handler.event) and not handler.is_async,
    )
    problems = list(hints)
    if not problems and result.reply.warning:
        problems.append(result.reply.warning)
    return problems


def _takes_decision(event: str) -> bool:
    return event in GATED or event == Event.STOP


def _ran_as_worker(hook: Hook, entry: JournalEntry) -> bool:
    programs = [action for action in hook.actions if isinstance(action, Program)]
    return any(program.mode == "worker" and str(program) == entry.runs for program in programs)


def _general_fix(entry: JournalEntry) -> str:
    if entry.event and entry.exit_code == 1 and not has_crashed(entry.stderr):
        return _EXIT_CODES
    return f"Fix it, then try the same input: superagent ih replay {entry.id}"


def _reply_hints(hook: Hook | None, entry: JournalEntry) -> list[str]:
    handlers: list[Handler] = []
    if hook:
        handlers = [handler for handler in all_handlers(hook) if handler.event == entry.event]
    is_async = any(handler.is_async for handler in handlers)
    hints = ignored_reply_hints(
        entry.stdout,
        entry.stderr,
        payload_keys=entry.input if isinstance(entry.input, dict) else (),
        is_native=any(handler.dialect is replies for handler in handlers),
        can_block=_takes_decision(entry.event) and not is_async,
    )
    return list(dict.fromkeys(hints))
