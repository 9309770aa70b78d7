"""Walks a folder as git sees it, whether or not it is a repository."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from superagent.core.project import git_folder, git_root, main_checkout
from superagent.documents import DocumentError, read_text

# pathspec matches with no time limit, and each further wildcard multiplies its worst case.
_MAX_WILDCARDS = 5


@dataclass(frozen=True)
class _Ignore:
    """One line of an ignore file."""

    folder: str
    pattern: re.Pattern[str]
    ignores: bool  # False after a `!`.
    anchored: bool
    folders_only: bool
    recursive: bool

    def matches(self, path: str, name: str) -> bool:
        if not self.anchored:
            return bool(self.pattern.search(name))
        # pathspec also matches all that is below a match. Git, like this walk, judges each level alone.
        relative = path[len(self.folder) + 1 :]
        parent = relative.rpartition("/")[0]
        inherited = parent and not self.recursive and self.pattern.search(parent)
        return bool(self.pattern.search(relative)) and not inherited


Ignores = tuple[_Ignore, ...]  # The strongest first.


@dataclass(frozen=True)
class Deadline:
    """Ends work in a thread when its time is up or its turn is interrupted."""

    ends_at: float
    cancelled: threading.Event = field(default_factory=threading.Event)

    def remaining(self) -> float:
        seconds = self.ends_at - time.monotonic()
        if seconds <= 0 or self.cancelled.is_set():
            raise TimeoutError
        return seconds


@dataclass(frozen=True)
class TreeEntry:
    path: str
    relative: str  # To the folder that is walked.
    is_folder: bool
    is_link: bool


def walk(top: Path, project_root: Path, deadline: Deadline, max_depth: int = 100) -> Iterator[TreeEntry]:
    """Sorted, each folder before its content. Symlinks are listed but never entered."""

    def visit(folder: str, prefix: str, inherited: Ignores, depth: int) -> Iterator[TreeEntry]:
        entries = _entries(folder)
        names = {entry.name for entry in entries}
        ignores = _ignores_in(Path(folder), inherited) if names & {".git", ".gitignore"} else inherited
        for entry in entries:
            deadline.remaining()
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or _is_ignored(entry.path, is_folder, ignores):
                continue
            yield TreeEntry(entry.path, prefix + entry.name, is_folder, entry.is_symlink())
            if is_folder and depth < max_depth:
                yield from visit(entry.path, f"{prefix}{entry.name}/", ignores, depth + 1)

    return visit(str(top), "", _ignores_above(top, project_root), 1)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _ignores_above(top: Path, project_root: Path) -> Ignores:
    """A folder that is asked for by name is searched even where it is ignored itself."""
    start = git_root(top) or (project_root if top.is_relative_to(project_root) else top)
    ignores: Ignores = ()
    for folder in reversed(top.parents):
        if folder.is_relative_to(start):
            ignores = _ignores_in(folder, ignores)
    return () if _is_ignored(str(top), True, ignores) else ignores


def _ignores_in(folder: Path, inherited: Ignores) -> Ignores:
    files = [folder / ".gitignore"]
    if git_data := git_folder(main_checkout(folder) or folder):
        configuration = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        files, inherited = [configuration / "git/ignore", git_data / "info/exclude", *files], ()
    own = [ignore for file in files for line in _lines(file) for ignore in _parse(line, folder)]
    return (*reversed(own), *inherited)


def _parse(line: str, folder: Path) -> Iterator[_Ignore]:
    from pathspec import GitIgnoreSpec

    line = line if line.endswith("\\ ") else line.rstrip(" ")
    bare = line.removesuffix("/")
    with suppress(ValueError, re.error):  # Git passes over a line that it cannot read.
        for parsed in GitIgnoreSpec.from_lines([bare]).patterns:
            if parsed.include is not None and parsed.regex:
                yield _Ignore(
                    str(folder).rstrip("/"),
                    parsed.regex,
                    ignores=parsed.include,
                    anchored="/" in bare,
                    folders_only=bare != line,
                    recursive="**" in bare and bare.endswith("*"),
                )


def _lines(file: Path) -> list[str]:
    try:
        lines = read_text(file).split("\n")
    except DocumentError:
        return []
    return [line for line in lines if len(re.findall(r"\*+", line)) <= _MAX_WILDCARDS]


def _is_ignored(path: str, is_folder: bool, ignores: Ignores) -> bool:
    name = os.path.basename(path)
    for ignore in ignores:
        if (is_folder or not ignore.folders_only) and ignore.matches(path, name):
            return ignore.ignores
    return False
