"""Walks a folder as git sees it, whether or not it is a repository."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superagent.documents import DocumentError, read_text
from superagent.project import git_folder, git_root, main_checkout

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# pathspec matches with no time limit, and each further wildcard multiplies its worst case.
_MAX_WILDCARDS = 5

Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]  # Each with its folder, the nearest first.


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
class Entry:
    path: str
    relative: str  # To the folder that is walked.
    is_folder: bool
    is_link: bool


def walk(top: Path, project_root: Path, deadline: Deadline, max_depth: int = 100) -> Iterator[Entry]:
    """Sorted, each folder before its content. Symlinks are listed but never entered."""

    def visit(folder: str, prefix: str, inherited: Ignores, depth: int) -> Iterator[Entry]:
        entries = _entries(folder)
        names = {entry.name for entry in entries}
        ignores = _ignores_in(Path(folder), inherited) if names & {".git", ".gitignore"} else inherited
        for entry in entries:
            deadline.remaining()
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or _is_ignored(entry.path + "/" * is_folder, ignores):
                continue
            yield Entry(entry.path, prefix + entry.name, is_folder, entry.is_symlink())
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
    return () if _is_ignored(f"{top}/", ignores) else ignores


def _ignores_in(folder: Path, inherited: Ignores) -> Ignores:
    from pathspec import GitIgnoreSpec

    files = [folder / ".gitignore"]
    if git_data := git_folder(main_checkout(folder) or folder):
        configuration = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        files, inherited = [configuration / "git/ignore", git_data / "info/exclude", *files], ()
    patterns: list[Any] = []
    for line in (line for file in files for line in _lines(file)):
        with suppress(ValueError, re.error):  # Git passes over a line that it cannot read.
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((str(folder).rstrip("/"), GitIgnoreSpec(patterns)), *inherited) if patterns else inherited


def _lines(file: Path) -> list[str]:
    try:
        lines = read_text(file).split("\n")
    except DocumentError:
        return []
    return [line for line in lines if len(re.findall(r"\*+", line)) <= _MAX_WILDCARDS]


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for folder, spec in ignores:
        if (ignored := spec.check_file(path[len(folder) + 1 :]).include) is not None:
            return ignored
    return False
