"""Opens, closes, undoes and redoes checkpoints. It blocks, and belongs to one thread."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from superagent.agent.checkpoints import scanner
from superagent.agent.checkpoints.diffing import describe_changes
from superagent.agent.checkpoints.restoring import Restored, restore
from superagent.agent.checkpoints.scanner import Scanner
from superagent.agent.checkpoints.store import Store
from superagent.agent.checkpoints.turn_lock import TurnLock, remove_lock, time_of_death
from superagent.agent.checkpoints.versions import (
    DENIED,
    EDITED_BY_USER,
    NOT_SEEN,
    Change,
    is_known,
    read_version,
)
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.permissions.policy import Permissions
from superagent.system.git import GitError

KEPT_DAYS = 30
KEPT_TURNS = 100  # For each conversation.
MAX_STORE_BYTES = 2 * 2**30
CLEAN_AFTER_BYTES = 64 * 2**20


class _Cancelled(SuperagentError):
    pass


class History:
    def __init__(self, project: Project, permissions: Permissions) -> None:
        self.cancelled = threading.Event()  # Set it to end a scan early.
        self.warnings: list[str] = []
        self.turn: TurnLock | None = None
        self._project = project
        self._permissions = permissions
        self._folder = project.state_folder / "checkpoints"
        self._opened: tuple[Store, Scanner] | None = None
        self._deny_rules = permissions.deny

    def close(self) -> None:
        if self._opened:
            self._opened[0].close()
        self._opened = None

    def prepare(self) -> None:
        """Bring the stored copy up to date, so that a checkpoint has little left to do."""
        with self._transaction() as store:
            self._scan(store)

    def begin_turn(self, conversation: str, title: str) -> None:
        with self._transaction() as store:
            if not self._scan(store):
                return
            turn = TurnLock(self._folder, store.add_checkpoint(conversation, title))
        self.turn = turn

    def before_edit(self, path: Path) -> None:
        """Cover a file that a file tool is about to change, even if it is ignored or outside the project."""
        if self.turn is None:
            return
        name = str(path)
        before = NOT_SEEN
        with self._transaction() as store:
            if path.is_relative_to(self._project.root):
                name = str(path.relative_to(self._project.root))
                before = self._scanner.last_version(name)
            if not is_known(before):
                before = self._keep(store, name)
            store.add_changes(self.turn.checkpoint, [Change(name, before, before)], by_tool=True)

    def catch_up(self, by_user: bool) -> None:
        """Record what has changed so far, as the turn's work or as the user's."""
        with self._transaction() as store:
            self._scan(store, by_user=by_user)

    def end_turn(self) -> None:
        turn = self.turn
        if turn is None:
            return
        try:
            with self._transaction() as store:
                if self._scan(store):
                    self._finish(store, turn.checkpoint, died_at=None)
                    self._clean(store)
        finally:
            self.turn = None
            turn.release()

    def undo(self, conversation: str) -> Restored | None:
        with self._transaction() as store:
            self._finish_killed_turns(store)
            checkpoint = store.latest(conversation, "done")
            if checkpoint is None:
                return None
            changes = [Change(path, after, before) for path, before, after in store.changes(checkpoint.id)]
            store.set_state(checkpoint.id, "undone")
            return restore(checkpoint.title, changes, self._project.root, store, self._is_hidden)

    def redo(self, conversation: str) -> Restored | None:
        with self._transaction() as store:
            self._finish_killed_turns(store)
            checkpoint = store.latest(conversation, "undone")
            if checkpoint is None:
                return None
            store.set_state(checkpoint.id, "done")
            changes = store.changes(checkpoint.id)
            return restore(checkpoint.title, changes, self._project.root, store, self._is_hidden)

    def diff(self, conversation: str) -> str | None:
        """Describe what `undo` would take back."""
        with self._transaction() as store:
            self._finish_killed_turns(store)
            checkpoint = store.latest(conversation, "done")
            if checkpoint is None:
                return None
            return describe_changes(store.changes(checkpoint.id), self._project.root, store, self._is_hidden)

    @property
    def _scanner(self) -> Scanner:
        assert self._opened
        return self._opened[1]

    @property
    def _is_hidden(self) -> Callable[[Path], bool]:
        return self._permissions.hides_file

    @contextmanager
    def _transaction(self) -> Iterator[Store]:
        try:
            if self._opened is None or not self._folder.exists():
                self.close()
                store = Store(self._folder)
                self._opened = (store, Scanner(self._project, store, self._is_hidden))
            with self._opened[0].transaction(self._check_cancelled):
                yield self._opened[0]
        except BaseException as error:
            self.close()  # The scanner remembers what the store has now taken back.
            if not isinstance(error, sqlite3.Error | zlib.error | OSError):
                raise
            advice = "Free some space or, if it is damaged, delete that folder."
            raise SuperagentError(f"{self._folder} cannot be used ({error}). {advice}") from None

    def _check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise _Cancelled("The checkpoint was interrupted.")

    def _finish_killed_turns(self, store: Store) -> None:
        if any(time_of_death(self._folder, other) is not None for other in store.open_checkpoints()):
            self._scan(store)

    def _scan(self, store: Store, *, by_user: bool = False) -> bool:
        """Add the changes since the last scan to every open checkpoint. Return False if cancelled."""
        deaths = {other: time_of_death(self._folder, other) for other in store.open_checkpoints()}
        is_complete = True
        try:
            self._look_for_changes(in_turn=bool(deaths))
        except _Cancelled:  # What it has read so far is kept for the next scan.
            is_complete = False
        changes = self._scanner.changes
        for checkpoint, died_at in deaths.items():
            if by_user and self.turn and checkpoint == self.turn.checkpoint:
                store.mark_edited_by_user(checkpoint, [change.path for change in changes])
                continue
            store.add_changes(checkpoint, [self._as_of(died_at, change) for change in changes])
            if died_at is not None and is_complete:
                self._finish(store, checkpoint, died_at)
        if self._scanner.has_newly_denied:
            self._scanner.has_newly_denied = False
            store.drop_unused_content()
        return is_complete

    def _look_for_changes(self, *, in_turn: bool) -> None:
        root = self._project.root
        if Path(os.path.realpath(self._project.env.home)).is_relative_to(root):
            return  # It is no project, and holds the user's keys.
        if self._deny_rules != self._permissions.deny:
            self._deny_rules = self._permissions.deny
            self._scanner.forget_all()
        try:
            self._scanner.refresh_tracked()
        except GitError as error:
            self.warnings.append(f"/undo may miss tracked files that .gitignore matches. {error}")
        self._scanner.scan(self._check_cancelled, in_turn=in_turn)
        if self._scanner.reached_cap:
            cap = f"{scanner.MAX_FILES:,} files, {scanner.MAX_TOTAL_BYTES >> 20:,} MiB"
            self.warnings.append(
                f"The project is past the cap of checkpoints ({cap}), so /undo can miss what shell commands "
                "change. Add large folders to .gitignore."
            )

    def _as_of(self, died_at: int | None, change: Change) -> Change:
        """What was written after a turn was killed is not its work."""
        path = self._project.root / change.path
        if died_at is None or not os.path.lexists(path) or (path.is_dir() and not path.is_symlink()):
            return change
        if path.lstat().st_ctime_ns > died_at:
            return change._replace(after=EDITED_BY_USER)
        return change

    def _finish(self, store: Store, checkpoint: int, died_at: int | None) -> None:
        for change in store.changes(checkpoint, only_by_tool=True):
            edited = change._replace(after=self._keep(store, change.path))
            if edited.after != edited.before:
                edited = self._as_of(died_at, edited)
            store.add_changes(checkpoint, [edited])
        store.finish(checkpoint)
        remove_lock(self._folder, checkpoint)

    def _keep(self, store: Store, name: str) -> str:
        path = self._project.root / name
        if self._is_hidden(path):
            return DENIED
        return read_version(str(path), store.keep_content)

    def _clean(self, store: Store) -> None:
        store.drop_checkpoints(
            created_before=time.time() - KEPT_DAYS * 86_400, keep_per_conversation=KEPT_TURNS
        )
        if store.growth_since_cleaning() < CLEAN_AFTER_BYTES:
            return
        store.drop_unused_content()
        while store.size() > MAX_STORE_BYTES and store.drop_older_half():
            store.drop_unused_content()
