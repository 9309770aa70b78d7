"""`/ih log`: what ran, what was skipped and why, and what to do about a failure."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from superagent.authoring.diagnostics import error_lines
from superagent.authoring.hints import hints_for
from superagent.authoring.journal_entries import JournalEntry, follow, read_entries, without_ih_noise
from superagent.authoring.payloads import without_common_fields
from superagent.core.console import Note, Output, Table
from superagent.core.text import compact_json, one_line
from superagent.hooks.event_table import GATED
from superagent.hooks.hub import HookHub

DEFAULT_LAST = 20
LINE_LIMIT = 160
STDERR_LINES = 8


class _Row(NamedTuple):
    entry: JournalEntry
    repeats: int


async def show_log(
    hub: HookHub, name: str | None, last: int | None, *, in_json: bool, following: bool
) -> None:
    """Show the latest entries of one hook or of all. With `following`, go on until cancelled."""
    entries = select_entries(hub, name)
    if name and entries:
        name = entries[0].hook
    elif name:
        name = hub.find(name).name
    if not last and not in_json:
        last = DEFAULT_LAST
    show = _show_json if in_json else _show_text

    if not following:
        show(hub, entries, last)
    warning = explain_missing_entries(hub, name, is_empty=not entries)
    if warning:
        hub.console.show(Note(warning, "warning"))
    if following:
        async for batch in follow(hub.journal):
            show(hub, _of_hook(batch, name), last)
            last = None  # The limit is only for the first batch, which holds the past.


def select_entries(hub: HookHub, name: str | None) -> list[JournalEntry]:
    """Return one hook's entries, or all. A deleted hook keeps its entries; an unknown name is an error."""
    entries = list(read_entries(hub.journal.entries()))
    if name and not any(entry.hook == name for entry in entries):
        name = hub.find(name).name
    return _of_hook(entries, name)


def _of_hook(entries: list[JournalEntry], name: str | None) -> list[JournalEntry]:
    if name is None:
        return entries
    return [entry for entry in entries if entry.hook == name]


def explain_missing_entries(hub: HookHub, name: str | None, *, is_empty: bool) -> str:
    """Say why the journal may not hold what the user is looking for, or return ""."""
    if not name:
        return _explain_for_project(hub, is_empty=is_empty)
    state = hub.states.get(name)
    if state and state.problem:
        return state.problem
    if name in hub.sources and name not in hub.active:
        return f'Hook "{name}" is not active, so it does not run. Switch it on: superagent ih activate {name}'
    if is_empty:
        return f'Nothing has called hook "{name}" yet. `superagent ih check {name}` looks for a cause.'
    return ""


def _explain_for_project(hub: HookHub, *, is_empty: bool) -> str:
    lines = []
    if is_empty:
        lines.append("The journal is empty.")
    lines += hub.problems
    inactive = [name for name in hub.sources if name not in hub.states]
    if inactive:
        lines.append(f"Inactive: {', '.join(inactive)}. Switch one on: superagent ih activate NAME")
    return "\n".join(lines)


def _show_json(hub: HookHub, entries: Sequence[JournalEntry], last: int | None) -> None:
    if last:
        entries = entries[-last:]
    for entry in entries:
        document = entry.stored | {"hints": hints_for(hub, entry)}
        hub.console.show(Output(json.dumps(document, separators=(",", ":"))))


def _show_text(hub: HookHub, entries: Sequence[JournalEntry], last: int | None) -> None:
    rows = _collapse_skips(without_ih_noise(entries))
    if last:
        rows = rows[-last:]
    for entry, repeats in rows:
        if entry.is_skip:
            outcome = f"skipped {repeats:,} times" if repeats > 1 else "skipped"
            details = [("reason", entry.reason)]
        else:
            outcome = f"{_outcome(entry)}  {entry.ms:,.0f} ms"
            details = list(_details(hub, entry))
        when = _format_time(entry.time)
        hub.console.show(Output(f"{entry.id}  {when}  {entry.label}  {entry.title}  {outcome}"))
        hub.console.show(Table((), [("  ", f"{label:<6}", text) for label, text in details if text]))


def _collapse_skips(entries: Sequence[JournalEntry]) -> list[_Row]:
    """Keep a repeated skip only at its latest place, so that it crowds out no run."""
    rows: dict[object, _Row] = {}
    for index, entry in enumerate(entries):
        key: object = index
        if entry.is_skip:
            key = (entry.label, entry.title, entry.reason)
        repeats = 1
        if key in rows:
            repeats += rows.pop(key).repeats
        rows[key] = _Row(entry, repeats)
    return list(rows.values())


def _format_time(seconds: float) -> str:
    try:
        then = time.localtime(seconds)
        is_today = then[:3] == time.localtime()[:3]
        return time.strftime("%H:%M:%S" if is_today else "%Y-%m-%d %H:%M:%S", then)
    except (OverflowError, ValueError, OSError):
        return "?"


def _outcome(entry: JournalEntry) -> str:
    if entry.is_observed:
        outcome = _observed_outcome(entry)
    elif entry.has_failed:
        outcome = _failed_outcome(entry)
    elif entry.decision:
        outcome = entry.decision
    elif entry.event:
        outcome = "no decision"
    else:
        outcome = "done"
    if entry.exit_code is not None:
        outcome += f" (exit {entry.exit_code})"
    return outcome


def _observed_outcome(entry: JournalEntry) -> str:
    effects = entry.stored.get("would")
    would = "would do nothing"
    if effects and isinstance(effects, list):
        would = f"would {', '.join(map(str, effects))}"
    if entry.has_failed:
        return f"observed: failed, and {would}"
    return f"observed: {would}"


def _failed_outcome(entry: JournalEntry) -> str:
    if entry.decision == "deny":
        return "could not run, and so blocked"
    if entry.event in GATED:
        return "failed, and did not block"
    return "failed"


def _details(hub: HookHub, entry: JournalEntry) -> Iterator[tuple[str, str]]:
    """Yield each detail of a run as a label and a text, which may be empty."""
    given = entry.input
    if entry.event and isinstance(given, dict):
        given = without_common_fields(given)
        given.pop("toolName", None)  # The title has it.
    if given:
        yield "input", one_line(compact_json(given), LINE_LIMIT)

    yield "stdout", one_line(entry.stdout, LINE_LIMIT)
    if entry.has_failed:
        for line in error_lines(entry.stderr)[-STDERR_LINES:]:
            yield "stderr", one_line(line, LINE_LIMIT)
    else:
        yield "stderr", one_line(entry.stderr, LINE_LIMIT)

    if entry.reason not in entry.stderr and entry.reason not in entry.stdout:
        yield "reason", one_line(entry.reason, LINE_LIMIT)
    yield "cause", entry.failure
    for hint in hints_for(hub, entry):
        yield "fix", hint
