"""What to do about a journalled run that failed, or whose reply was ignored."""

from superagent.authoring.diagnostics import (
    fix_for,
    has_crashed,
    has_timed_out,
    ignored_reply_hints,
    was_interrupted,
)
from superagent.authoring.journal_entries import JournalEntry
from superagent.authoring.listing import all_handlers
from superagent.hooks import replies
from superagent.hooks.definitions import Handler, Hook, Program
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.hub import HookHub


def hints_for(hub: HookHub, entry: JournalEntry) -> list[str]:
    hook = hub.active.get(entry.hook)
    never_answered = was_interrupted(entry.failure) or has_timed_out(entry.failure)
    if never_answered and hook and _ran_as_worker(hook, entry):
        return ['A worker answers line by line. If yours first reads all its input, remove "mode": "worker".']
    if was_interrupted(entry.failure):
        return ['If it hangs, give it a "timeout", and try it with `superagent ih dev`.']
    if entry.has_failed:
        return [fix_for(entry.failure, entry.stderr) or _general_fix(entry)]
    if entry.kind == "event" and not entry.decision:
        return _reply_hints(hook, entry)
    return []


def _ran_as_worker(hook: Hook, entry: JournalEntry) -> bool:
    programs = [action for action in hook.actions if isinstance(action, Program)]
    return any(program.mode == "worker" and str(program) == entry.runs for program in programs)


def _general_fix(entry: JournalEntry) -> str:
    if entry.event and entry.exit_code == 1 and not has_crashed(entry.stderr):
        return "Exit 0 to let a call through, or 2 to deny it; any other code is a failure."
    return f"Fix it, then try the same input: superagent ih replay {entry.id}"


def _reply_hints(hook: Hook | None, entry: JournalEntry) -> list[str]:
    handlers: list[Handler] = []
    if hook:
        handlers = [handler for handler in all_handlers(hook) if handler.event == entry.event]
    takes_decision = entry.event in GATED or entry.event == Event.STOP
    is_async = any(handler.is_async for handler in handlers)
    hints = ignored_reply_hints(
        entry.stdout,
        entry.stderr,
        payload_keys=entry.input if isinstance(entry.input, dict) else (),
        is_native=any(handler.dialect is replies for handler in handlers),
        can_block=takes_decision and not is_async,
    )
    return list(dict.fromkeys(hints))
