"""Remembers the calls that did not pass. It is on disk, so that memory stays level."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.authoring.backtest.counting import scratch_database
from superagent.core.text import JsonObject

Outcome = Literal["deny", "ask", "failed"]

_FINDINGS = "FROM findings JOIN calls USING (digest)"


class Finding(NamedTuple):
    """A distinct call that the gates did not let pass."""

    outcome: Outcome
    reason: str
    tool: str
    args: JsonObject
    times: int = 1


class Group(NamedTuple):
    """The findings that have the same outcome and reason."""

    outcome: Outcome
    reason: str
    times: int
    distinct: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self._database = scratch_database(path)
        self._database.execute(
            "CREATE TABLE findings (position INTEGER PRIMARY KEY, digest BLOB, outcome, reason, tool, args)"
        )
        self._database.execute("CREATE INDEX findings_by_reason ON findings (outcome, reason)")

    def close(self) -> None:
        self._database.close()

    def add(self, position: int, digest: bytes, finding: Finding) -> None:
        """`position` keeps the findings in the order of the calls, whichever gate ends first."""
        row = (position, digest, finding.outcome, finding.reason, finding.tool, json.dumps(finding.args))
        self._database.execute("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?)", row)

    def use_counts(self, path: Path) -> None:
        """Take the file that a `CallCounter` saved. The methods below need it."""
        self._database.execute("ATTACH ? AS counts", (os.fsencode(path),))

    def total(self, outcome: Outcome) -> int:
        query = f"SELECT total(times) {_FINDINGS} WHERE outcome = ?"
        return int(self._database.execute(query, (outcome,)).fetchone()[0])

    def count_reasons(self, outcome: Outcome) -> int:
        query = "SELECT count(DISTINCT reason) FROM findings WHERE outcome = ?"
        return int(self._database.execute(query, (outcome,)).fetchone()[0])

    def findings(self) -> Iterator[Finding]:
        """Yield every finding, oldest first. Calls that differ only in who made them, or where, come once."""
        query = (
            f"SELECT outcome, reason, tool, args, sum(times) {_FINDINGS} "
            "GROUP BY outcome, reason, tool, args ORDER BY min(position)"
        )
        for outcome, reason, tool, args, times in self._database.execute(query):
            yield Finding(outcome, reason, tool, json.loads(args), times)

    def largest_groups(self, outcome: Outcome, limit: int) -> list[Group]:
        query = (
            f"SELECT outcome, reason, sum(times), count(DISTINCT tool || args) {_FINDINGS} WHERE outcome = ? "
            "GROUP BY reason ORDER BY sum(times) DESC, min(position) LIMIT ?"
        )
        return [Group(*row) for row in self._database.execute(query, (outcome, limit))]

    def examples(self, group: Group, limit: int) -> list[Finding]:
        """Return the group's most frequent calls."""
        query = (
            f"SELECT tool, args, sum(times) {_FINDINGS} WHERE outcome = ? AND reason = ? "
            "GROUP BY tool, args ORDER BY sum(times) DESC, min(position) LIMIT ?"
        )
        examples = []
        for tool, args, times in self._database.execute(query, (group.outcome, group.reason, limit)):
            examples.append(Finding(group.outcome, group.reason, tool, json.loads(args), times))
        return examples
