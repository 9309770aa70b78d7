"""Walks a folder as git sees it, whether or not it is a repository."""

import os
import threading
import time
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.tools.ignore_rules import IgnoreRules, rules_above

MAX_FOLDER_DEPTH = 100


@frozen
class Deadline:
    """Ends work in a thread when its time is up or its turn is interrupted."""

    ends_at: float
    cancelled: threading.Event = field(default_factory=threading.Event)

    def remaining(self) -> float:
        """Return the seconds that are left, or raise TimeoutError if the work must stop."""
        seconds = self.ends_at - time.monotonic()
        if seconds <= 0 or self.cancelled.is_set():
            raise TimeoutError
        return seconds


class TreeEntry(NamedTuple):
    path: str
    relative: str  # To the folder that is walked.
    is_folder: bool
    is_link: bool


class Folder(NamedTuple):
    """What one folder holds. Its files are not yet checked against the rules, which is the slow part."""

    path: str  # It ends with a slash.
    relative: str  # To the folder that is walked. It is empty, or ends with a slash.
    rules: IgnoreRules
    files: list[str]  # Regular files only.
    others: list[os.DirEntry[str]]

    def ignores(self, name: str, *, is_folder: bool = False) -> bool:
        return name == ".git" or self.rules.ignores(self.path + name, is_folder=is_folder)


class Tree:
    """The folders below `top`. It notes what it leaves out. Symlinks are listed but never entered."""

    def __init__(self, top: Path, project: Project, deadline: Deadline) -> None:
        self.top = top
        self.has_ignore_rules = False
        self.ignored: list[str] = []
        self.unopened: list[str] = []  # Folders that cannot be read, or that lie too deep.
        self._project = project
        self._deadline = deadline

    def open_top(self) -> Folder:
        return self._open(str(self.top).rstrip("/") + "/", "", rules_above(self.top, self._project))

    def open_child(self, parent: Folder, name: str) -> Folder:
        return self._open(f"{parent.path}{name}/", f"{parent.relative}{name}/", parent.rules)

    def open_below_top(self, names: list[str], *, even_if_ignored: bool) -> Folder | None:
        """Go down through these folders. Return None if the walk would not get there."""
        folder = self.open_top()
        for name in names:
            subfolders = [entry.name for entry in folder.others if entry.is_dir(follow_symlinks=False)]
            if name not in subfolders or name == ".git":
                return None
            if folder.ignores(name, is_folder=True):
                if not even_if_ignored:
                    self.ignored.append(f"{folder.path}{name}/")
                    return None
                folder = folder._replace(rules=IgnoreRules())
            folder = self.open_child(folder, name)
        return folder

    def children(self, folder: Folder) -> list[TreeEntry]:
        """Return the folder's entries that are not ignored, by name."""
        found = [(name, False, False) for name in folder.files]
        for entry in folder.others:
            found.append((entry.name, entry.is_dir(follow_symlinks=False), entry.is_symlink()))
        entries = []
        for name, is_folder, is_link in sorted(found):
            self._deadline.remaining()  # Raises when the time is up.
            if self._is_visible(folder, name, is_folder=is_folder):
                entries.append(TreeEntry(folder.path + name, folder.relative + name, is_folder, is_link))
        return entries

    def entries(self, folder: Folder, max_depth: float) -> Iterator[TreeEntry]:
        """Yield entries by name, each folder before its content."""
        for entry in self.children(folder):
            yield entry
            if entry.is_folder and max_depth > 1:
                child = self.open_child(folder, os.path.basename(entry.path))
                yield from self.entries(child, max_depth - 1)

    def folders(self, folder: Folder, max_depth: float) -> Iterator[Folder]:
        """Yield the folder, and then those below it by name."""
        yield folder
        if max_depth <= 1:
            return
        for name in sorted(entry.name for entry in folder.others if entry.is_dir(follow_symlinks=False)):
            if self._is_visible(folder, name, is_folder=True):
                yield from self.folders(self.open_child(folder, name), max_depth - 1)

    def _is_visible(self, folder: Folder, name: str, *, is_folder: bool) -> bool:
        if not folder.ignores(name, is_folder=is_folder):
            return True
        if name != ".git":
            slash = "/" if is_folder else ""
            self.ignored.append(folder.path + name + slash)
        return False

    def _open(self, path: str, relative: str, rules: IgnoreRules) -> Folder:
        self._deadline.remaining()
        if relative.count("/") >= MAX_FOLDER_DEPTH:
            self.unopened.append(path)
            return Folder(path, relative, rules, [], [])
        try:
            entries = list(os.scandir(path))
            files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
        except OSError:
            entries, files = [], []
            self.unopened.append(path)
        others = []
        if len(files) < len(entries):
            others = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
        names = files + [entry.name for entry in others]
        if ".gitignore" in names or ".git" in names:
            rules = rules.inside(Path(path), self._project.env)
        if rules.rules:
            self.has_ignore_rules = True
        return Folder(path, relative, rules, files, others)


def walk(top: Path, project: Project, deadline: Deadline) -> Iterator[TreeEntry]:
    """Yield everything below `top` that is not ignored."""
    tree = Tree(top, project, deadline)
    return tree.entries(tree.open_top(), MAX_FOLDER_DEPTH)
