"""Puts hooks in place or takes them out: folder, dependencies, lock entry and activation, or none of them."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from superagent.authoring.configuring import complete_config
from superagent.authoring.dependencies import install_dependencies
from superagent.authoring.receipt import write_receipt
from superagent.authoring.repository import HookFolder
from superagent.authoring.sandboxing import agree_to_unconfined, as_installed
from superagent.authoring.switching import activate, warn_of_export_gaps
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.install_files import RECEIPT
from superagent.hooks.loading.lock_file import LockEntry, change_lock, lock_path
from superagent.install.finding import is_hook
from superagent.install.project_index import project_index, stage_lock, untrack_hook
from superagent.install.staging import Stage, StagedHook
from superagent.install.transaction import Transaction, transaction
from superagent.system.git_index import GitIndex
from superagent.system.storage import write_atomically


async def place_hooks(
    hub: HookHub,
    stage: Stage,
    hooks: Sequence[StagedHook],
    *,
    approved: Collection[str],
    after_activation: Callable[[list[str]], None] | None = None,
    untrack: bool = False,
) -> None:
    """Move staged hooks into the project. Only the approved ones get dependencies and are activated.

    Everything is undone if a step fails, `after_activation` included.
    With `untrack`, what the project's index has under their names is taken out of it.
    """
    project = stage.project
    to_place = [staged for staged in hooks if not stage.is_in_place(staged)]
    with transaction(project, stage.folder) as change:
        update_lock(project, {staged.name: staged.entry for staged in to_place}, change)
        for staged in to_place:
            target = HookFolder.in_project(project, staged.name)
            if staged.adopts:
                _adopt(staged, target, change)
            else:
                _replace(staged, target, change)
            if untrack:
                _untrack(project, staged.name, change)
        hub.rescan()
        to_activate = [hub.load(name) for name in approved]
        unconfined = await agree_to_unconfined(hub, to_activate, imposed=False, unconfined=False)
        for hook in to_activate:
            rights = as_installed(hook, imposed=False, unconfined=unconfined).confined_to
            await install_dependencies(project.hooks_folder / hook.name, rights, project, hub.console)
        if approved:
            change.remember_activation(hub, approved)
            activate(hub, approved, unconfined=unconfined)
            if after_activation:
                after_activation(list(approved))
    warn_of_export_gaps(hub, approved)
    await complete_config(hub, approved)


def _replace(staged: StagedHook, target: HookFolder, change: Transaction) -> None:
    if os.path.lexists(target.path):
        _copy_untracked_files(target, staged.folder)
        change.delete(target.path)
    change.move(staged.folder, target.path)


def _adopt(staged: StagedHook, target: HookFolder, change: Transaction) -> None:
    if target.has_own_repository():
        mark_installed(target, staged.entry, change)
    else:
        change.move(staged.folder / ".git", target.path / ".git")


def mark_installed(folder: HookFolder, entry: LockEntry, change: Transaction) -> None:
    """Record that the files in a hook's own repository are this entry's version."""
    with change.changing(folder.path / RECEIPT):
        write_receipt(folder, entry, folder.digest())


def _untrack(project: Project, name: str, change: Transaction) -> None:
    index = project_index(project)
    if index and index.entries(index.relative(project.hooks_folder / name)):
        untrack_hook(project, name, index, change)
        stage_lock(project, index, change)  # A commit of the removal alone would lose the hook.


def is_leftover(folder: HookFolder) -> bool:
    """Tell whether this is what git leaves of a hook: an empty folder, or only files that it ignored."""
    path = folder.path
    if path.is_symlink() or not path.is_dir() or os.path.lexists(path / ".git") or is_hook(path):
        return False
    repository = git_root(path)
    if repository is None:
        return not folder.files_on_disk()
    index = GitIndex(repository, folder.env)
    return all(entry.is_gitlink for entry in index.entries(index.relative(path)))


def _copy_untracked_files(old: HookFolder, new: Path) -> None:
    """Let saved test cases, logs and local settings outlive an update."""
    if old.has_own_repository():
        names = old.untracked_files(include_ignored=True)
    elif is_leftover(old):
        names = old.files_on_disk()
    else:
        raise SuperagentError(f"{old.path} exists already. Move it away, and try again.")
    for name in names:
        source = old.path / name
        target = new / name
        if os.path.lexists(target):
            if have_same_content(source, target):
                continue
            raise SuperagentError(f"The new version would overwrite your {source}. Move it away.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():  # A nested repository.
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target, follow_symlinks=False)


def have_same_content(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.read_bytes() == second.read_bytes()


def update_lock(project: Project, changes: Mapping[str, LockEntry | None], change: Transaction) -> None:
    """Change the lock file and the .gitignore beside it. An entry of None removes a hook.

    The project commits the lock and ignores the fetched hooks' folders, which its clones would get empty.
    """
    with change.changing(lock_path(project)):
        change_lock(project, changes)
    ignore_file = project.hooks_folder / ".gitignore"
    with change.changing(ignore_file):
        if git_root(project.root):
            _update_ignore_file(ignore_file, changes)


def _update_ignore_file(path: Path, changes: Mapping[str, LockEntry | None]) -> None:
    old_lines = path.read_bytes().splitlines() if path.is_file() else []
    lines = list(old_lines)
    for name, entry in changes.items():
        pattern = f"/{name}/".encode()
        if entry is None or entry.in_project:
            lines = [line for line in lines if line != pattern]
        elif pattern not in lines:
            lines.append(pattern)
    if lines == old_lines:
        return
    if lines:
        write_atomically(path, b"".join(line + b"\n" for line in lines))
    else:
        path.unlink()
