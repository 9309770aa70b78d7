"""Remembers each distinct call and its outcome. It is on disk, so that memory stays level."""

import json
import sqlite3
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.core.text import JsonObject

Outcome = Literal["deny", "ask", "failed"]

_SET_UP = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -1024;
CREATE TABLE calls (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID;
CREATE TABLE identities (digest BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE findings (position INTEGER PRIMARY KEY, digest BLOB, outcome, reason, tool, args);
CREATE INDEX findings_by_reason ON findings (outcome, reason);
BEGIN;
"""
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


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class Ledger:
    def __init__(self, path: Path) -> None:
        self.calls = 0
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(_SET_UP)

    def close(self) -> None:
        self._database.close()

    def is_copy(self, identity: str) -> bool:
        """Tell whether this very call was already met, in another copy of its transcript."""
        added = self._database.execute("INSERT OR IGNORE INTO identities VALUES (?)", (digest_of(identity),))
        return not added.rowcount

    def count(self, digest: bytes) -> bool:
        """Count a call, and tell whether it is the first of its kind."""
        self.calls += 1
        if self._database.execute("INSERT OR IGNORE INTO calls VALUES (?, 1)", (digest,)).rowcount:
            return True
        self._database.execute("UPDATE calls SET times = times + 1 WHERE digest = ?", (digest,))
        return False

    def add(self, position: int, digest: bytes, finding: Finding) -> None:
        """`position` keeps the findings in the order of the calls, whichever gate ends first."""
        row = (position, digest, finding.outcome, finding.reason, finding.tool, json.dumps(finding.args))
        self._database.execute("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?)", row)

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
