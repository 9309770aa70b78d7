"""`/ih log --stats`: counts and times for each handler."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from superagent.authoring.journal_entries import JournalEntry
from superagent.authoring.log import explain_missing_entries, select_entries
from superagent.core.console import Note, Output, Table
from superagent.core.text import JsonObject
from superagent.hooks.hub import HookHub


def show_statistics(hub: HookHub, name: str | None, *, in_json: bool) -> Output | Table | None:
    """Return the statistics to show. If there are none, warn and return None."""
    rows = statistics(select_entries(hub, name))
    if not rows:
        if name:
            name = hub.find(name).name
        hub.console.show(Note(explain_missing_entries(hub, name, is_empty=True), "warning"))
        return None
    if in_json:
        return Output("\n".join(json.dumps(row) for row in rows))
    header = [key.upper().replace("_MS", " ms") for key in rows[0]]
    return Table(header, [_cells(row) for row in rows])


def statistics(entries: Iterable[JournalEntry]) -> list[JsonObject]:
    """Return one row for each handler, tool and command."""
    groups: dict[tuple[str, str, str], list[JournalEntry]] = defaultdict(list)
    for entry in entries:
        trigger = entry.event or entry.kind
        if entry.is_observed:
            trigger += " (observed)"
        groups[entry.hook, entry.name, trigger].append(entry)
    rows = []
    for (hook, name, trigger), group in sorted(groups.items()):
        rows.append({"hook": hook, "name": name, "on": trigger, **_counts_and_times(group)})
    return rows


def _counts_and_times(entries: list[JournalEntry]) -> JsonObject:
    runs = [entry for entry in entries if not entry.is_skip]
    decisions = Counter(entry.decision for entry in runs if not entry.has_failed)
    times = sorted(entry.ms for entry in runs)
    return {
        "runs": len(runs),
        "denied": decisions["deny"],
        "asked": decisions["ask"],
        "failed": sum(entry.has_failed for entry in runs),
        "skipped": len(entries) - len(runs),
        "p50_ms": _percentile(times, 0.5),
        "p95_ms": _percentile(times, 0.95),
    }


def _percentile(sorted_times: list[float], share: float) -> float | None:
    if not sorted_times:
        return None
    rank = math.ceil(share * len(sorted_times))
    return sorted_times[rank - 1]


def _cells(row: JsonObject) -> list[str]:
    cells = []
    for value in row.values():
        if value is None:
            cells.append("-")
        elif isinstance(value, float):
            cells.append(f"{value:,.1f}")
        else:
            cells.append(str(value))
    return cells
