"""Compares the project with how the store last saw it, and keeps the content that is new."""

import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from superagent.agent.checkpoints import versions
from superagent.agent.checkpoints.store import Listing, Store
from superagent.agent.checkpoints.tracked import TrackedPaths
from superagent.agent.checkpoints.versions import ABSENT, IGNORED, NOT_SEEN, Change, is_folder, is_known
from superagent.core.project import Project
from superagent.tools.ignore_rules import IgnoreRules, rules_above
from superagent.tools.walk import MAX_FOLDER_DEPTH

MAX_FILES = 200_000
MAX_TOTAL_BYTES = 2**30

_stamp_of = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")
_SECOND = 10**9


@dataclass
class _Folder:
    """A folder as this process last read it. While none of its stamps moves, it is not read again."""

    stamp: tuple[int, ...]
    inherited: IgnoreRules
    rules: IgnoreRules
    is_ignored: bool  # It is entered only for its tracked files.
    is_repository: bool = False
    is_settled: bool = True  # Whether its stamps can be relied on.
    names: list[bytes] = field(default_factory=list)
    stamps: list[tuple[int, ...]] = field(default_factory=list)
    subfolders: dict[str, bool] = field(default_factory=dict)  # To whether each is ignored.
    size: int = 0


class Scanner:
    def __init__(self, project: Project, store: Store, is_hidden: Callable[[Path], bool]) -> None:
        self.tracked = TrackedPaths(project)
        self.changes: list[Change] = []
        self.reached_cap = False
        self.has_newly_denied = False  # The store holds content that a deny rule now covers.
        self._project = project
        self._store = store
        self._is_hidden = is_hidden
        self._root = str(project.root).rstrip("/") + "/"
        self._own_folder = os.path.realpath(project.settings_folder)
        self._outer_rules = IgnoreRules()
        self._folders: dict[str, _Folder] = {}
        self._check_cancelled: Callable[[], None] = lambda: None
        self._in_turn = False
        self._files = 0
        self._bytes = 0

    def forget_all(self) -> None:
        self._folders.clear()

    def refresh_tracked(self) -> None:
        for path in self.tracked.refresh():
            self._folders.pop(path[: path.rfind("/") + 1], None)

    def scan(self, check_cancelled: Callable[[], None], *, in_turn: bool) -> None:
        """Fill `changes`. During a turn, a covered file stays covered even if a rule now ignores it."""
        self.changes = []
        self._check_cancelled = check_cancelled
        self._in_turn = in_turn
        self._files = 0
        self._bytes = 0
        rules = rules_above(self._project.root, self._project)
        if rules.rules != self._outer_rules.rules:
            self._outer_rules = rules
        self._visit("", self._outer_rules, is_ignored=False)

    def last_version(self, path: str) -> str:
        """Return what the last scan found at this relative path."""
        folder = ""
        version = NOT_SEEN
        for name in path.split("/"):
            listing = self._store.listing(folder)
            if listing is None:
                return NOT_SEEN
            version, _ = listing.get(name, (ABSENT, None))
            if not is_folder(version):
                return version
            folder += f"{name}/"
        return version

    def _visit(self, relative: str, inherited: IgnoreRules, *, is_ignored: bool) -> None:
        self._check_cancelled()
        if self._files >= MAX_FILES or relative.count("/") >= MAX_FOLDER_DEPTH:
            self.reached_cap = True
            self._forget(relative)
            return
        folder = self._folders.get(relative)
        is_same_setting = folder and folder.inherited is inherited and folder.is_ignored == is_ignored
        if not (folder and is_same_setting and self._is_unchanged(relative, folder)):
            try:
                folder = self._read(relative, inherited, is_ignored=is_ignored)
            except OSError:
                self._forget(relative)
                return
            self._folders[relative] = folder
        self._files += len(folder.names)
        self._bytes += folder.size
        for name, ignored in folder.subfolders.items():
            self._visit(f"{relative}{name}/", folder.rules, is_ignored=ignored)

    def _is_unchanged(self, relative: str, folder: _Folder) -> bool:
        """This is nearly all of a scan's time: one `lstat` for each file."""
        if not folder.is_settled:
            return False
        if folder.is_repository and self._rules_in(relative, folder.inherited) is not folder.rules:
            return False
        try:
            descriptor = os.open(self._root + relative, os.O_RDONLY | os.O_DIRECTORY)
            try:
                if _stamp_of(os.fstat(descriptor)) != folder.stamp:
                    return False
                return [
                    _stamp_of(os.lstat(name, dir_fd=descriptor)) for name in folder.names
                ] == folder.stamps
            finally:
                os.close(descriptor)
        except OSError:
            return False

    def _rules_in(self, relative: str, inherited: IgnoreRules) -> IgnoreRules:
        """Return the same object for as long as the rules are the same."""
        rules = inherited.inside(Path(self._root + relative), self._project.env)
        known = self._folders.get(relative)
        if known and known.rules.rules == rules.rules:
            return known.rules
        return rules

    def _read(self, relative: str, inherited: IgnoreRules, *, is_ignored: bool) -> _Folder:
        stamp = _stamp_of(os.stat(self._root + relative))
        folder = _Folder(stamp, inherited, inherited, is_ignored, is_settled=_is_settled(stamp))
        with os.scandir(self._root + relative) as found:
            entries = {entry.name: entry for entry in found}
        folder.is_repository = entries.pop(".git", None) is not None
        if folder.is_repository or ".gitignore" in entries:
            folder.rules = self._rules_in(relative, inherited)

        old = self._store.listing(relative)
        new: Listing = {}
        for name in sorted(entries):
            self._check_cancelled()
            last = old.get(name) if old else None
            try:
                new[name] = self._look_at(entries[name], relative + name, folder, last)
            except FileNotFoundError:
                folder.is_settled = False
        if new != old:
            self._compare(relative, old, new)
            self._store.set_listing(relative, new)
        return folder

    def _look_at(
        self,
        entry: os.DirEntry[str],
        path: str,
        folder: _Folder,
        last: tuple[str, tuple[int, ...] | None] | None,
    ) -> tuple[str, tuple[int, ...] | None]:
        last_version, last_stamp = last or (NOT_SEEN, None)
        is_subfolder = entry.is_dir(follow_symlinks=False)
        ignored = folder.is_ignored or folder.rules.ignores(entry.path, is_folder=is_subfolder)
        if entry.path == self._own_folder:
            return IGNORED, None
        if ignored and path not in self.tracked.paths:
            if not (self._in_turn and is_known(last_version)):
                # An ignore file may ignore itself, and a change to it still counts.
                folder.is_settled &= entry.name != ".gitignore"
                return IGNORED, None
            folder.is_settled = False
            ignored = False

        status = entry.stat(follow_symlinks=False)
        stamp = _stamp_of(status)
        is_settled = _is_settled(stamp)
        folder.is_settled &= is_settled
        folder.names.append(os.fsencode(entry.name))
        folder.stamps.append(stamp)
        if stat.S_ISDIR(status.st_mode):
            folder.subfolders[entry.name] = ignored
            return versions.read_version(entry.path), None
        if self._is_hidden(Path(entry.path)):
            self.has_newly_denied |= is_known(last_version)
            return versions.DENIED, stamp
        if status.st_size > versions.MAX_FILE_BYTES:
            return versions.TOO_LARGE, stamp
        if stamp == last_stamp and is_known(last_version):
            folder.size += status.st_size
            return last_version, stamp
        if self._bytes + folder.size + status.st_size > MAX_TOTAL_BYTES and not is_known(last_version):
            self.reached_cap = True
            return versions.OVER_THE_CAP, stamp
        folder.size += status.st_size
        version = versions.read_version(entry.path, self._store.keep_content)
        return version, stamp if is_settled else None

    def _compare(self, relative: str, old: Listing | None, new: Listing) -> None:
        # What was never seen may have been there all along, so it must not count as created.
        if old is None:
            return
        for name in old.keys() | new.keys():
            before, old_stamp = old.get(name, (ABSENT, None))
            after, new_stamp = new.get(name, (ABSENT, None))
            path = relative + name
            if is_known(before):
                has_changed = before != after and (before, after) != (ABSENT, IGNORED)
            else:
                has_changed = after == ABSENT or bool(old_stamp and new_stamp and old_stamp != new_stamp)
            if has_changed:
                self.changes.append(Change(path, before, after))

            if is_folder(before) and not is_folder(after):
                if is_known(after):
                    self._note_all_removed(f"{path}/")
                self._forget(f"{path}/")
            elif is_folder(after) and not is_folder(before):
                self._forget(f"{path}/")
                if is_known(before):
                    self._store.set_listing(f"{path}/", {})  # So all that it holds is new.

    def _note_all_removed(self, relative: str) -> None:
        for name, (version, _) in (self._store.listing(relative) or {}).items():
            self.changes.append(Change(relative + name, version, ABSENT))
            if is_folder(version):
                self._note_all_removed(f"{relative}{name}/")

    def _forget(self, relative: str) -> None:
        self._store.forget_folder(relative)
        waiting = [relative]
        while waiting:
            path = waiting.pop()
            folder = self._folders.pop(path, None)
            if folder:
                waiting += [f"{path}{name}/" for name in folder.subfolders]


def _is_settled(stamp: tuple[int, ...]) -> bool:
    """A second write within one tick of the file system's clock would leave the stamp as it is."""
    changed_at = stamp[0]
    tick = 2 * _SECOND if changed_at % _SECOND == 0 else _SECOND // 50
    return abs(time.time_ns() - changed_at) > tick
