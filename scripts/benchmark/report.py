"""The results as Markdown tables, padded so that they read in a terminal too."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from benchmark.lab import AGENTS
from benchmark.scenarios import Figure, Results
from benchmark.targets import TABLES, Target


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return "no figure"
    number = f"{value:,.1f}" if value < 100 and unit in ("ms", "MB", "%") else f"{value:,.0f}"
    return {"ms": f"{number} ms", "MB": f"{number} MB", "%": f"{number}%"}.get(unit, number)


def verdict(target: Target, medians: Mapping[Figure, float]) -> Literal["met", "MISSED", "not measured"]:
    ours, bound = medians.get(target.ours), target.bound(medians)
    if ours is None or bound is None:
        return "not measured"
    return "met" if ours <= bound else "MISSED"


def report(targets: Collection[Target], results: Results) -> str:
    parts = [
        _table(heading, chosen, results.medians)
        for heading, table in TABLES.items()
        if (chosen := [target for target in table if target in targets])
    ]
    parts += [
        f"{AGENTS[agent].title} failed in {name}. {why}" for (name, agent), why in results.failures.items()
    ]
    met = sum(verdict(target, results.medians) == "met" for target in targets)
    return "\n\n".join([*parts, f"Targets met: {met} of {len(targets)}."])


def _table(heading: str, targets: Sequence[Target], medians: Mapping[Figure, float]) -> str:
    peers = [name for name in AGENTS if any(name in target.peers for target in targets)]
    rows = [[heading, "Superagent", *(AGENTS[peer].title for peer in peers), "Target", "Result"]]
    rows += [_row(target, peers, medians) for target in targets]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _row(target: Target, peers: Sequence[str], medians: Mapping[Figure, float]) -> list[str]:
    def cell(figure: Figure) -> str:
        return amount(medians.get(figure), target.unit)

    beside = "".join(f" + {cell(figure)} {figure.reading.split()[0]}" for figure in target.beside)
    theirs = [cell(target.ours._replace(agent=peer)) if peer in target.peers else "" for peer in peers]
    bound = amount(target.bound(medians), target.unit) + (f" ({target.rule})" if target.against else "")
    return [target.title, cell(target.ours) + beside, *theirs, bound, verdict(target, medians)]
