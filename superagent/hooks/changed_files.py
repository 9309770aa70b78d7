"""Finds the files that changed in a turn, by comparing their stamps. So a shell command's changes count."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from superagent.core.project import Project, git_root
from superagent.core.text import clean
from superagent.system.git import Git, GitError

MAX_FILES = 50_000
GIT_SECONDS = 5

# Left out where git does not say which folders to ignore.
_GENERATED_FOLDERS = frozenset({".git", "node_modules", ".venv", "__pycache__"})

Snapshot = dict[str, str]  # A stamp for each path from the project's root.


class _TooManyFiles(Exception):
    pass


def take_snapshot(project: Project) -> Snapshot | None:
    """Return the stamps of the project's files, or None if they cannot be had cheaply."""
    snapshot = {}
    try:
        for name in _file_names(project):
            snapshot[name] = _stamp(project, name)
            if len(snapshot) > MAX_FILES:
                return None
    except (GitError, OSError, _TooManyFiles):
        return None
    return snapshot


def changed_since(before: Snapshot | None, project: Project, more: Iterable[str] = ()) -> list[str] | None:
    """Return the files that were made, written or deleted, or None if that is not known.

    `more` names files that are known to be written, which a snapshot may leave out.
    """
    if before is None:
        return None
    now = take_snapshot(project)
    if now is None:
        return None
    changed = {name for name in more if name not in before}
    for name in before.keys() | now.keys():
        # A file can leave the list without being deleted, when its folder comes to be ignored.
        stamp = now.get(name) or _stamp(project, name)
        if stamp != before.get(name, ""):
            changed.add(name)
    return sorted(clean(name) for name in changed)


def _stamp(project: Project, name: str) -> str:
    try:
        status = os.lstat(f"{project.root}/{name}")
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def _file_names(project: Project) -> Iterator[str]:
    """Yield every file outside the folders that git ignores."""
    if git_root(project.root) is None:
        yield from _walk(project, "")
        return
    git = Git(project.root, project.env, timeout=GIT_SECONDS)
    # `--stage` gives the mode, which tells a submodule from a file.
    tracked = git.list_files("--stage")
    if len(tracked) > MAX_FILES:
        raise _TooManyFiles
    ignored = git.list_files("--others", "--exclude-standard", "--ignored", "--directory")
    if "./" in ignored:  # The project lies in a repository that ignores it.
        yield from _walk(project, "")
        return

    for entry in tracked:
        details, _, name = entry.partition("\t")
        if details.startswith("160000"):
            yield from _walk(project, f"{name}/")
        else:
            yield name
    for name in git.list_files("--others", "--exclude-standard"):
        if name.endswith("/"):  # A repository of its own.
            yield from _walk(project, name)
        else:
            yield name
    # An ignored file such as .env counts.
    yield from (name for name in ignored if not name.endswith("/"))


def _walk(project: Project, top: str) -> Iterator[str]:
    pending = [top]
    folders = 0
    while pending:
        folder = pending.pop()
        folders += 1
        if folders > MAX_FILES:
            raise _TooManyFiles
        for entry in _entries(project.root / folder):
            if entry.name in _GENERATED_FOLDERS or entry.path == str(project.settings_folder):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}{entry.name}/")
            else:
                yield folder + entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []  # What the agent cannot read, it cannot have changed.
