"""The SQLite file that holds a project's checkpoints. Its transactions are what survives a kill."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from superagent.agent.checkpoints.versions import EDITED_BY_USER, Change, digest_of
from superagent.core.errors import SuperagentError
from superagent.system.storage import check_version, make_private_folder, private_opener

VERSION = 1
FILE_NAME = "checkpoints.sqlite"
LOCK_WAIT_SECONDS = 120  # Another session may be taking its first look at a large project.

# `folders` is the project as it was last seen, and `changes` is what each turn did to it.
_TABLES = (
    "CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE folders (path BLOB PRIMARY KEY, listing TEXT NOT NULL)",
    """CREATE TABLE checkpoints (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation TEXT NOT NULL,
        title TEXT NOT NULL, state TEXT NOT NULL, position INTEGER NOT NULL, created REAL NOT NULL)""",
    """CREATE TABLE changes (checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
        path BLOB NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL, by_tool INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (checkpoint, path))""",
    "CREATE TABLE upkeep (bytes_after_cleaning INTEGER NOT NULL)",
    "INSERT INTO upkeep VALUES (0)",
)
_NEXT_POSITION = "(SELECT coalesce(max(position), 0) + 1 FROM checkpoints)"

State = Literal["open", "done", "undone"]
# Each name's version, and its ctime, mtime and size. Those are None where the file must be read again.
Listing = dict[str, tuple[str, tuple[int, ...] | None]]


class Checkpoint(NamedTuple):
    id: int
    title: str


class Store:
    """Use it from one thread, and only inside `transaction`. Folder paths are empty or end with a slash."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        make_private_folder(folder)
        if not self._path.exists():
            open(self._path, "ab", opener=private_opener).close()
        self._database = sqlite3.connect(self._path, timeout=0.1, isolation_level=None)
        self._run = self._database.execute
        self._run("PRAGMA foreign_keys = ON")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self, check_cancelled: Callable[[], None]) -> Iterator[None]:
        """Keep other sessions out, and store all that the block does or none of it."""
        self._begin(check_cancelled)
        with self._database:
            version = self._run("PRAGMA user_version").fetchone()[0]
            if version:
                check_version({"version": version}, VERSION, self._path)
            else:
                for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
                    self._run(statement)
            yield

    def _begin(self, check_cancelled: Callable[[], None]) -> None:
        give_up_at = time.monotonic() + LOCK_WAIT_SECONDS
        while time.monotonic() < give_up_at:
            try:
                # Waiting for the disk would slow every edit. A kill loses nothing without it.
                self._run("PRAGMA synchronous = OFF")
                if not self._path.stat().st_size:
                    self._run("PRAGMA auto_vacuum = FULL")  # So that the file shrinks when content goes.
                self._run("BEGIN EXCLUSIVE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            check_cancelled()
        raise SuperagentError(f"Another process holds {self._path}. End it, or try again.")

    def keep_content(self, digest: str, data: bytes) -> None:
        if not self._run("SELECT 1 FROM contents WHERE digest = ?", (digest,)).fetchone():
            self._run("INSERT INTO contents VALUES (?, ?)", (digest, zlib.compress(data, 1)))

    def content(self, version: str) -> bytes:
        if not digest_of(version):
            return b""
        row = self._run("SELECT data FROM contents WHERE digest = ?", (digest_of(version),)).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("a file's content is missing")
        return zlib.decompress(row[0])

    def listing(self, folder: str) -> Listing | None:
        row = self._run("SELECT listing FROM folders WHERE path = ?", (os.fsencode(folder),)).fetchone()
        if row is None:
            return None
        entries = json.loads(row[0]).items()
        return {name: (version, stamp and tuple(stamp)) for name, (version, stamp) in entries}

    def set_listing(self, folder: str, listing: Listing) -> None:
        self._run("REPLACE INTO folders VALUES (?, ?)", (os.fsencode(folder), json.dumps(listing)))

    def forget_folder(self, folder: str) -> None:
        """Drop its listing, and those of the folders below it."""
        first = os.fsencode(folder)
        self._run("DELETE FROM folders WHERE path >= ? AND path < ?", (first, first + b"\xff\xff"))

    def add_checkpoint(self, conversation: str, title: str) -> int:
        statement = f"INSERT INTO checkpoints VALUES (NULL, ?, ?, 'open', {_NEXT_POSITION}, ?)"
        return self._run(statement, (conversation, title, time.time())).lastrowid or 0

    def open_checkpoints(self) -> list[int]:
        return [row[0] for row in self._run("SELECT id FROM checkpoints WHERE state = 'open'")]

    def latest(self, conversation: str, state: State) -> Checkpoint | None:
        """Return the conversation's checkpoint that most recently came into this state."""
        query = (
            "SELECT id, title FROM checkpoints WHERE conversation = ? AND state = ? ORDER BY position DESC"
        )
        row = self._run(query, (conversation, state)).fetchone()
        return Checkpoint(*row) if row else None

    def set_state(self, checkpoint: int, state: State) -> None:
        statement = f"UPDATE checkpoints SET state = ?, position = {_NEXT_POSITION} WHERE id = ?"
        self._run(statement, (state, checkpoint))

    def finish(self, checkpoint: int) -> None:
        """Close an open checkpoint. One whose turn changed nothing in the end is dropped."""
        self._run(
            "DELETE FROM changes WHERE checkpoint = ? AND old = new AND old NOT LIKE '?%'", (checkpoint,)
        )
        if self._run("SELECT 1 FROM changes WHERE checkpoint = ?", (checkpoint,)).fetchone():
            self.set_state(checkpoint, "done")
        else:
            self._run("DELETE FROM checkpoints WHERE id = ?", (checkpoint,))

    def changes(self, checkpoint: int, *, only_by_tool: bool = False) -> list[Change]:
        query = "SELECT path, old, new FROM changes WHERE checkpoint = ? AND by_tool >= ? ORDER BY path"
        rows = self._run(query, (checkpoint, only_by_tool))
        return [Change(os.fsdecode(path), before, after) for path, before, after in rows]

    def add_changes(self, checkpoint: int, changes: Iterable[Change], *, by_tool: bool = False) -> None:
        """A path keeps its first `before`, unless the user has edited it since: undo stops there."""
        statement = """
            INSERT INTO changes VALUES (?, ?, ?, ?, ?) ON CONFLICT (checkpoint, path) DO UPDATE SET
                old = CASE WHEN new = ? OR (excluded.by_tool AND old LIKE '?%')
                    THEN excluded.old ELSE old END,
                new = excluded.new,
                by_tool = by_tool OR excluded.by_tool
        """
        for path, before, after in changes:
            self._run(statement, (checkpoint, os.fsencode(path), before, after, by_tool, EDITED_BY_USER))

    def mark_edited_by_user(self, checkpoint: int, paths: Iterable[str]) -> None:
        statement = "UPDATE changes SET new = ?, by_tool = 0 WHERE checkpoint = ? AND path = ?"
        for path in paths:
            self._run(statement, (EDITED_BY_USER, checkpoint, os.fsencode(path)))

    def drop_checkpoints(self, *, created_before: float, keep_per_conversation: int) -> None:
        statement = """
            DELETE FROM checkpoints WHERE state != 'open' AND (created < ? OR id IN (
                SELECT id FROM (
                    SELECT id, row_number() OVER (PARTITION BY conversation ORDER BY position DESC) AS age
                    FROM checkpoints
                ) WHERE age > ?
            ))
        """
        self._run(statement, (created_before, keep_per_conversation))

    def drop_older_half(self) -> bool:
        """Drop the older half of the closed checkpoints. Return False if there is at most one."""
        query = "SELECT id FROM checkpoints WHERE state != 'open' ORDER BY position"
        closed = self._run(query).fetchall()
        self._database.executemany("DELETE FROM checkpoints WHERE id = ?", closed[: len(closed) // 2])
        return len(closed) > 1

    def drop_unused_content(self) -> None:
        used: set[str] = set()
        for (listing,) in self._run("SELECT listing FROM folders"):
            used.update(digest_of(version) for version, _ in json.loads(listing).values())
        for versions in self._run("SELECT old, new FROM changes"):
            used.update(map(digest_of, versions))
        unused = [row for row in self._run("SELECT digest FROM contents") if row[0] not in used]
        self._database.executemany("DELETE FROM contents WHERE digest = ?", unused)
        self._run("UPDATE upkeep SET bytes_after_cleaning = ?", (self.size(),))

    def size(self) -> int:
        query = """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        return int(self._run(query).fetchone()[0])

    def growth_since_cleaning(self) -> int:
        return self.size() - int(self._run("SELECT bytes_after_cleaning FROM upkeep").fetchone()[0])
