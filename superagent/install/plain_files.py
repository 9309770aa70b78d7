"""Makes a hook plain files of the project's repository, and keeps its own history elsewhere."""

import os
import re
import time
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from superagent.authoring.generated import generated_in
from superagent.authoring.repository import HookFolder, is_clutter
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.hooks.definitions import Hook
from superagent.install.project_index import refuse_ignored
from superagent.install.transaction import Transaction
from superagent.system.git_index import GitIndex
from superagent.system.storage import make_private_folder, write_atomically

_SECRET_FILES = (".env", ".env.local")
_PATTERN_CHARACTERS = re.compile(r"[\\*?\[ ]")


class PlainFiles(NamedTuple):
    staged: list[str]
    newly_ignored: list[str]  # Patterns that were added to the hook's .gitignore.
    history: Path | None


def make_plain_files(project: Project, hook: Hook, index: GitIndex, change: Transaction) -> PlainFiles:
    """Stage the hook's files, without those that are ignored, generated or secret."""
    folder = HookFolder.in_project(project, hook.name)
    top = index.relative(folder.path)
    change.remember_index(index, top)
    if any(entry.is_gitlink and entry.path == top for entry in index.entries(top)):
        index.untrack(top)
    tracked = {_inside(top, entry.path) for entry in index.entries(top)}

    history = None
    unignored = None  # What the hook's own repository shows as untracked.
    if folder.has_own_repository():
        tracked.update(folder.git.list_files())
        unignored = set(folder.untracked_files(include_ignored=False))
        history = _move_history_out(project, folder, change)

    visible = {_inside(top, path) for path in index.untracked(top)}
    private = {name for name in visible - tracked if _is_private(folder, name, unignored)}
    names = (tracked | visible) - private
    _refuse_nested_repositories(folder, names)
    _refuse_hidden_files(folder, hook, index, hidden=tracked - visible, shared=names)

    patterns = sorted({_ignore_pattern(folder, name) for name in private if not is_clutter(name)})
    if patterns:
        _add_to_ignore_file(folder, patterns, change)
        names.add(".gitignore")
    index.stage([f"{top}/{name}" for name in sorted(names)])
    staged = [_inside(top, entry.path) for entry in index.entries(top)]
    return PlainFiles(staged=staged, newly_ignored=patterns, history=history)


def _inside(top: str, path: str) -> str:
    return path.removeprefix(f"{top}/")


def _move_history_out(project: Project, folder: HookFolder, change: Transaction) -> Path:
    """Keep the whole .git folder, with its branches and stashes. It is copied, as it may change disks."""
    git_data = folder.path / ".git"
    if any(git_data.glob("worktrees/*")):
        raise SuperagentError(
            f'The repository of hook "{folder.path.name}" has other worktrees, which would break. '
            f"Remove them first: git -C {project.display(folder.path)} worktree list"
        )
    parent = project.state_folder / "history"
    make_private_folder(parent)
    stem = f"{folder.path.name}-{time.strftime('%Y%m%d-%H%M%S')}"
    target = parent / f"{stem}.git"
    while target.exists():
        target = parent / f"{stem}-{os.urandom(2).hex()}.git"
    try:
        change.copy(git_data, target)
    except OSError as error:
        raise SuperagentError(f"Its history could not be copied to {target}: {error}") from None
    change.delete(git_data)
    return target


def _is_private(folder: HookFolder, name: str, unignored: Collection[str] | None) -> bool:
    if unignored is not None and name not in unignored:
        return True
    return bool(_generated_folder(folder, name)) or is_clutter(name) or _is_secret(name)


def _generated_folder(folder: HookFolder, name: str) -> PurePosixPath | None:
    path = PurePosixPath(name)
    for part in (*reversed(path.parents), path):
        if part.name in generated_in(folder.path / part.parent):
            return part
    return None


def _ignore_pattern(folder: HookFolder, name: str) -> str:
    path = str(_generated_folder(folder, name) or name)
    escaped = _PATTERN_CHARACTERS.sub(r"\\\g<0>", path)
    return "/" + escaped.replace("\n", "?")


def _add_to_ignore_file(folder: HookFolder, patterns: list[str], change: Transaction) -> None:
    """Otherwise the next `git add .` would take what was left out."""
    path = folder.path / ".gitignore"
    with change.changing(path):
        content = path.read_bytes() if path.exists() else b""
        if content and not content.endswith(b"\n"):
            content += b"\n"
        for pattern in patterns:
            content += os.fsencode(pattern) + b"\n"
        write_atomically(path, content)


def _refuse_nested_repositories(folder: HookFolder, names: Collection[str]) -> None:
    for name in sorted(names):
        path = folder.path / name
        if path.is_dir() and not path.is_symlink() and os.path.lexists(path / ".git"):
            raise SuperagentError(
                f"{path} is a repository of its own, so teammates would get an empty folder. "
                "Move its .git away, or have the hook's .gitignore name it."
            )


def _refuse_hidden_files(
    folder: HookFolder, hook: Hook, index: GitIndex, *, hidden: Collection[str], shared: Collection[str]
) -> None:
    """Raise if an ignore rule hides the manifest, a script, or a file that the hook's repository tracked."""
    top = index.relative(folder.path)
    for file in (*hook.configs, *hook.scripts):
        if not file.is_relative_to(folder.path) or not file.is_file():
            continue
        name = str(file.relative_to(folder.path))
        if name not in shared and not _generated_folder(folder, name) and not _is_secret(name):
            refuse_ignored(index.ignore_rule(f"{top}/{name}"), f"{top}/{name}")

    in_project = {_inside(top, entry.path) for entry in index.entries(top)}
    for name in sorted(set(hidden) - in_project):
        rule = index.ignore_rule(f"{top}/{name}")
        is_hooks_own_rule = rule.startswith(f"{top}/")  # Its author added the file in spite of it.
        if (folder.path / name).exists() and not is_hooks_own_rule:
            refuse_ignored(rule, f"{top}/{name}")


def _is_secret(name: str) -> bool:
    return os.path.basename(name) in _SECRET_FILES
