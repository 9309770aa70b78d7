"""`/ih log --stats`: counts and times for each handler."""

import json
import math
from collections import Counter
from collections.abc import Iterable

from superagent.authoring.journal_entries import JournalEntry
from superagent.authoring.log import has_failed, select, why_missing
from superagent.core.console import Note, Output, Table
from superagent.core.text import JsonObject
from superagent.hooks.hub import HookHub


def show_statistics(hub: HookHub, name: str | None, *, in_json: bool) -> Output | Table | None:
    rows = statistics(select(hub, name))
    if not rows:
        hub.console.show(Note(why_missing(hub, name and hub.find(name).name, empty=True), "warning"))
        return None
    if in_json:
        return Output("\n".join(map(json.dumps, rows)))
    header = [key.upper().replace("_MS", " ms") for key in rows[0]]
    return Table(header, [[_cell(value) for value in row.values()] for row in rows])


def statistics(entries: Iterable[JournalEntry]) -> list[JsonObject]:
    groups: dict[tuple[str, str, str], list[JournalEntry]] = {}
    for entry in entries:
        groups.setdefault((entry.hook, entry.name, entry.event or entry.kind), []).append(entry)
    return [
        {"hook": hook, "name": name, "on": on} | _figures(group)
        for (hook, name, on), group in sorted(groups.items())
    ]


def _figures(entries: list[JournalEntry]) -> JsonObject:
    runs = [entry for entry in entries if entry.kind != "skipped"]
    outcomes = Counter("failed" if has_failed(entry) else entry.decision for entry in runs)
    times = sorted(entry.ms for entry in runs)

    def percentile(share: float) -> float | None:
        return times[math.ceil(share * len(times)) - 1] if times else None

    return {
        "runs": len(runs),
        "denied": outcomes["deny"],
        "asked": outcomes["ask"],
        "failed": outcomes["failed"],
        "skipped": len(entries) - len(runs),
        "p50_ms": percentile(0.5),
        "p95_ms": percentile(0.95),
    }


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,.1f}" if isinstance(value, float) else str(value)
