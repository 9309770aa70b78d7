"""Counts the calls, and tells which are new. It is on disk, so that memory stays level."""

import json
import sqlite3
from hashlib import blake2b
from pathlib import Path

from superagent.authoring.backtest.transcripts import RecordedCall

_SET_UP = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -1024;
BEGIN;
"""
_SORTED_JSON = json.JSONEncoder(sort_keys=True)


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def text_of(call: RecordedCall) -> str:
    """Return ASCII JSON that is the same for calls with the same tool and arguments."""
    return _SORTED_JSON.encode([call.name, call.args])


def scratch_database(path: Path) -> sqlite3.Connection:
    """Open a database that need not survive a crash, with a transaction begun."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(_SET_UP)
    return database


class CallCounter:
    def __init__(self, path: Path) -> None:
        self.calls = 0
        self._database = scratch_database(path)
        self._database.execute("CREATE TABLE calls (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")
        self._database.execute("CREATE TABLE identities (digest BLOB PRIMARY KEY) WITHOUT ROWID")

    def count(self, call: RecordedCall, text: str) -> bytes | None:
        """Count a call, given its `text_of`. Return its digest if it is the first of its kind."""
        if call.identity and self._is_copy(call.identity + text):
            return None
        self.calls += 1
        digest = digest_of(f"{call.by_subagent} {call.agent_name} {call.folder} {text}")
        if self._database.execute("INSERT OR IGNORE INTO calls VALUES (?, 1)", (digest,)).rowcount:
            return digest
        self._database.execute("UPDATE calls SET times = times + 1 WHERE digest = ?", (digest,))
        return None

    def save(self) -> None:
        """Write the counts to the file, for the ledger to read, and close it."""
        self._database.commit()
        self._database.close()

    def _is_copy(self, identity: str) -> bool:
        """Tell whether this very call was already met, in another copy of its transcript."""
        added = self._database.execute("INSERT OR IGNORE INTO identities VALUES (?)", (digest_of(identity),))
        return not added.rowcount
