"""`/ih log`: what ran, what was skipped and why, and what to do about a failure."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from superagent.authoring.diagnostics import fix_for, has_crashed, ignored_reply_hint
from superagent.authoring.journal_entries import JournalEntry, follow, read_entries
from superagent.authoring.listing import all_handlers
from superagent.core.console import Note, Output, Table
from superagent.core.text import compact_json, one_line
from superagent.hooks import replies
from superagent.hooks.definitions import Program
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.hub import HookHub
from superagent.system.processes import INTERRUPTED

DEFAULT_LAST = 20
LINE_LIMIT = 160
STDERR_LINES = 8
COMMON_FIELDS = ("event", "cwd", "sessionId")


async def show_log(
    hub: HookHub, name: str | None, last: int | None, *, in_json: bool, following: bool
) -> None:
    entries = select(hub, name)
    hook = name
    if name:
        hook = entries[0].hook if entries else hub.find(name).name

    def show(batch: Sequence[JournalEntry], limit: int | None) -> None:
        for notice in _as_json(hub, batch, limit) if in_json else _as_text(hub, batch, limit):
            hub.console.show(notice)

    limit = last or (None if in_json else DEFAULT_LAST)
    if not following:
        show(entries, limit)
    if remark := why_missing(hub, hook, empty=not entries):
        hub.console.show(Note(remark, "warning"))
    if following:
        async for batch in follow(hub.journal):
            show([entry for entry in batch if hook in (None, entry.hook)], limit)
            limit = None


def select(hub: HookHub, name: str | None) -> list[JournalEntry]:
    """A hook that is gone keeps its entries, and a name that was never known is an error."""
    entries = list(read_entries(hub.journal.entries()))
    if name and not any(entry.hook == name for entry in entries):
        name = hub.find(name).name
    return [entry for entry in entries if name in (None, entry.hook)]


def why_missing(hub: HookHub, name: str | None, *, empty: bool) -> str:
    """Why the journal may not hold what the user is looking for."""
    if not name:
        inactive = [each for each in hub.sources if each not in hub.states]
        remarks = ["The journal is empty."] if empty else []
        remarks += hub.problems
        if inactive:
            remarks.append(f"Inactive: {', '.join(inactive)}. Switch one on: superagent ih activate NAME")
        return "\n".join(remarks)
    if (loaded := hub.states.get(name)) and loaded.problem:
        return loaded.problem
    if name in hub.sources and name not in hub.active:
        return f'Hook "{name}" is not active, so it does not run. Switch it on: superagent ih activate {name}'
    if empty:
        return f'Nothing has called hook "{name}" yet. `superagent ih check {name}` looks for a cause.'
    return ""


def _as_json(hub: HookHub, entries: Sequence[JournalEntry], limit: int | None) -> Iterator[Output]:
    for entry in entries[-(limit or 0) :]:
        yield Output(json.dumps(entry.stored | {"hints": list(hints(hub, entry))}, separators=(",", ":")))


def _as_text(hub: HookHub, entries: Sequence[JournalEntry], limit: int | None) -> Iterator[Output | Table]:
    """A skip that repeats is shown once, at its latest place, so that it crowds out no run."""
    latest: dict[object, tuple[JournalEntry, int]] = {}
    for index, entry in enumerate(without_ih(entries)):
        key = (entry.handler, entry.title, entry.reason) if entry.kind == "skipped" else index
        latest[key] = entry, latest.pop(key, (entry, 0))[1] + 1
    for entry, times in list(latest.values())[-(limit or 0) :]:
        start = f"{entry.id}  {_when(entry.time)}  {entry.handler}  {entry.title}"
        if entry.kind == "skipped":
            yield Output(f"{start}  skipped{f' {times:,} times' if times > 1 else ''}")
            details = [("reason", entry.reason)]
        else:
            yield Output(f"{start}  {_outcome(entry)}  {entry.ms:,.0f} ms")
            details = list(_details(hub, entry))
        yield Table((), [("  ", f"{label:<6}", text) for label, text in details if text])


def without_ih(entries: Sequence[JournalEntry]) -> Sequence[JournalEntry]:
    return [entry for entry in entries if not entry.is_about_ih] or entries


def _when(seconds: float) -> str:
    with suppress(OverflowError, ValueError, OSError):
        then = time.localtime(seconds)
        return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M:%S", then)
    return "?"


def has_failed(entry: JournalEntry) -> bool:
    return bool(entry.failure or (entry.exit_code and (not entry.event or has_crashed(entry.stderr))))


def _outcome(entry: JournalEntry) -> str:
    ending = "" if entry.exit_code is None else f" (exit {entry.exit_code})"
    if has_failed(entry):
        if entry.decision == "deny":
            return f"could not run, and so blocked{ending}"
        return f"failed, and did not block{ending}" if entry.event in GATED else f"failed{ending}"
    return (entry.decision or ("no decision" if entry.event else "done")) + ending


def _details(hub: HookHub, entry: JournalEntry) -> Iterator[tuple[str, str]]:
    given = entry.input
    if isinstance(given, dict) and entry.event:
        given = {key: value for key, value in given.items() if key not in (*COMMON_FIELDS, "toolName")}
    yield "input", one_line(compact_json(given), LINE_LIMIT) if given else ""
    yield "stdout", one_line(entry.stdout, LINE_LIMIT)
    lines = [line for line in entry.stderr.split("\n") if line.strip() and not line.startswith("    at ")]
    for line in lines[-STDERR_LINES:] if has_failed(entry) else [entry.stderr]:
        yield "stderr", one_line(line, LINE_LIMIT)
    if entry.reason not in entry.stderr and entry.reason not in entry.stdout:
        yield "reason", one_line(entry.reason, LINE_LIMIT)
    yield "cause", entry.failure
    yield from (("fix", hint) for hint in hints(hub, entry))


def _is_silent_worker(hub: HookHub, entry: JournalEntry) -> bool:
    actions = hub.active[entry.hook].actions if entry.hook in hub.active else ()
    workers = {str(each) for each in actions if isinstance(each, Program) and each.mode == "worker"}
    return (INTERRUPTED in entry.failure or "timed out" in entry.failure) and entry.stored.get(
        "runs"
    ) in workers


def hints(hub: HookHub, entry: JournalEntry) -> Iterator[str]:
    if _is_silent_worker(hub, entry):
        yield 'A worker answers line by line. If yours first reads all its input, remove "mode": "worker".'
    elif INTERRUPTED in entry.failure:
        yield 'If it hangs, give it a "timeout", and try it with `superagent ih dev`.'
    elif has_failed(entry):
        general = f"Fix it, then try the same input: superagent ih replay {entry.id}"
        if entry.event and entry.exit_code == 1 and not has_crashed(entry.stderr):
            general = "Exit 0 to let a call through, or 2 to deny it; any other code is a failure."
        yield fix_for(entry.failure, entry.stderr) or general
    elif entry.kind == "event" and not entry.decision:
        hook = hub.active.get(entry.hook)
        handlers = [each for each in (all_handlers(hook) if hook else ()) if each.event == entry.event]
        yield from dict.fromkeys(
            ignored_reply_hint(
                entry.stdout,
                entry.stderr,
                entry.input if isinstance(entry.input, dict) else (),
                native=any(each.dialect is replies for each in handlers),
                decides=entry.event in (*GATED, Event.STOP) and not any(each.is_async for each in handlers),
            )
        )
