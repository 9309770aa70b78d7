"""Puts hooks in place or takes them out: folder, dependencies, lock entry and activation, or none of them."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from superagent.authoring.dependencies import install_dependencies
from superagent.authoring.repository import has_own_repository, untracked_files
from superagent.authoring.switching import activate, warn_of_export_gaps
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.documents import DocumentError
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, change_lock, lock_path
from superagent.install.staging import Stage, Staged
from superagent.system.storage import locked, write_atomically


@contextmanager
def all_or_nothing(project: Project) -> Iterator[ExitStack]:
    """The callbacks on the stack undo the work, and run only when it fails."""
    with locked(project.state_folder / "install.lock"), ExitStack() as undo:
        try:
            yield undo
        except SuperagentError as error:
            raise SuperagentError(f"{error}\nNothing was changed.") from None
        undo.pop_all()


async def place(
    hub: HookHub,
    stage: Stage,
    hooks: Sequence[Staged],
    agreed: Collection[str],
    then: Callable[[list[str]], None] | None = None,
) -> None:
    """Only the `agreed` hooks get their dependencies and are activated. If `then` fails, all is undone."""
    project = stage.project
    moved = [each for each in hooks if each.folder != project.hooks_folder / each.name]
    with all_or_nothing(project) as undo:
        record(project, {each.name: each.locked for each in moved}, undo)
        for each in moved:
            target = project.hooks_folder / each.name
            if os.path.lexists(target):
                _carry_over(target, each.folder)
                move(target, stage.folder / f"old-{each.name}", undo)
            move(each.folder, target, undo)
        for name in agreed:
            await install_dependencies(project.hooks_folder / name, hub.console)
        if agreed:
            undo.callback(hub.activation_restorer(agreed))
            activate(hub, agreed)
            if then:
                then(list(agreed))
    warn_of_export_gaps(hub, agreed)


def move(old: Path, new: Path, undo: ExitStack) -> None:
    old.rename(new)
    undo.callback(new.rename, old)


def _carry_over(old: Path, new: Path) -> None:
    """Saved test cases, logs and local settings outlive an update."""
    if not has_own_repository(old):
        if any(old.iterdir()):
            raise SuperagentError(f"{old} exists already. Move it away, and try again.")
        return
    for name in untracked_files(old, ignored_too=True):
        source, target = old / name, new / name
        if os.path.lexists(target):
            if source.is_file() and target.is_file() and source.read_bytes() == target.read_bytes():
                continue
            raise SuperagentError(f"The new version would overwrite your {source}. Move it away.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():  # A nested repository.
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target, follow_symlinks=False)


def record(project: Project, changes: Mapping[str, LockEntry | None], undo: ExitStack) -> None:
    """The project commits the lock and ignores the folders, which its clones would get empty."""
    ignore_file = project.hooks_folder / ".gitignore"
    if ignore_file.is_symlink():
        raise DocumentError(
            ignore_file, "it is a link, so a write would land elsewhere. Replace it with the file."
        )
    for path in (lock_path(project), ignore_file):
        undo.callback(_restore, path, _contents(path))
    change_lock(project, changes)
    lines = (_contents(ignore_file) or b"").splitlines()
    wanted = {f"/{name}/".encode(): bool(entry) for name, entry in changes.items()}
    kept = [line for line in lines if wanted.get(line, True)]
    kept += [line for line, is_wanted in wanted.items() if is_wanted and line not in kept]
    if kept != lines and git_root(project.root):
        _restore(ignore_file, b"".join(line + b"\n" for line in kept) or None)


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _restore(path: Path, data: bytes | None) -> None:
    if data == _contents(path):
        return
    if data is None:
        path.unlink()
    else:
        write_atomically(path, data)
