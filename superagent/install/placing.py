"""Puts hooks in place or takes them out: folder, dependencies, lock entry and activation, or none of them."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from superagent.authoring.dependencies import install_dependencies
from superagent.authoring.repository import HookFolder
from superagent.authoring.switching import activate, warn_of_export_gaps
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.documents import DocumentError
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, change_lock, lock_path
from superagent.install.staging import Stage, StagedHook
from superagent.system.storage import locked, write_atomically


@contextmanager
def transaction(project: Project) -> Iterator[ExitStack]:
    """Hold the install lock, and yield a stack of undo callbacks that run only if the work fails."""
    with locked(project.state_folder / "install.lock"), ExitStack() as undo:
        try:
            yield undo
        except SuperagentError as error:
            raise SuperagentError(f"{error}\nNothing was changed.") from None
        undo.pop_all()


async def place_hooks(
    hub: HookHub,
    stage: Stage,
    hooks: Sequence[StagedHook],
    *,
    approved: Collection[str],
    after_activation: Callable[[list[str]], None] | None = None,
) -> None:
    """Move staged hooks into the project. Only the approved ones get dependencies and are activated.

    Everything is undone if a step fails, `after_activation` included.
    """
    project = stage.project
    to_move = [staged for staged in hooks if not stage.is_in_place(staged)]
    with transaction(project) as undo:
        update_lock(project, {staged.name: staged.entry for staged in to_move}, undo)
        for staged in to_move:
            target = HookFolder.in_project(project, staged.name)
            if os.path.lexists(target.path):
                _copy_untracked_files(target, staged.folder)
                move(target.path, stage.folder / f"old-{staged.name}", undo)
            move(staged.folder, target.path, undo)
        for name in approved:
            await install_dependencies(project.hooks_folder / name, project.env, hub.console)
        if approved:
            undo.callback(hub.activation_restorer(approved))
            activate(hub, approved)
            if after_activation:
                after_activation(list(approved))
    warn_of_export_gaps(hub, approved)


def move(source: Path, target: Path, undo: ExitStack) -> None:
    source.rename(target)
    undo.callback(target.rename, source)


def _copy_untracked_files(old: HookFolder, new: Path) -> None:
    """Let saved test cases, logs and local settings outlive an update."""
    if not old.has_own_repository():
        if any(old.path.iterdir()):
            raise SuperagentError(f"{old.path} exists already. Move it away, and try again.")
        return
    for name in old.untracked_files(include_ignored=True):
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


def update_lock(project: Project, changes: Mapping[str, LockEntry | None], undo: ExitStack) -> None:
    """Change the lock file and the .gitignore beside it. An entry of None removes a hook.

    The project commits the lock and ignores the hooks' folders, which its clones would get empty.
    """
    ignore_file = project.hooks_folder / ".gitignore"
    if ignore_file.is_symlink():
        raise DocumentError(
            ignore_file, "it is a link, so a write would land elsewhere. Replace it with the file."
        )
    for path in (lock_path(project), ignore_file):
        undo.callback(_write_or_delete, path, _read_if_present(path))
    change_lock(project, changes)
    if git_root(project.root):
        _update_ignore_file(ignore_file, changes)


def _update_ignore_file(path: Path, changes: Mapping[str, LockEntry | None]) -> None:
    old_lines = (_read_if_present(path) or b"").splitlines()
    lines = list(old_lines)
    for name, entry in changes.items():
        pattern = f"/{name}/".encode()
        if entry is None:
            lines = [line for line in lines if line != pattern]
        elif pattern not in lines:
            lines.append(pattern)
    if lines != old_lines:
        content = b"".join(line + b"\n" for line in lines)
        _write_or_delete(path, content or None)


def _read_if_present(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _write_or_delete(path: Path, content: bytes | None) -> None:
    if content == _read_if_present(path):
        return
    if content is None:
        path.unlink()
    else:
        write_atomically(path, content)
