"""Decides what `/ih add` does with one hook: install it, adopt the folder that is there, or leave it."""

import os
from contextlib import suppress

from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.authoring.scaffold import check_name
from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.fetching import Fetched
from superagent.install.origins import Origin, is_same_source, local_folder
from superagent.install.placing import is_leftover
from superagent.install.project_index import is_submodule
from superagent.install.remotes import current_commit
from superagent.install.staging import Stage, StagedHook

_ADVICE = "Update or remove it, or install this one with --as NAME."


def locked_name(project: Project, source: str, path: str) -> str | None:
    """Return the name under which the lock file has this hook of this source."""
    for name, entry in read_lock(project).items():
        if _is_same_hook(project, entry, LockEntry(source=source, path=path)):
            return name
    return None


async def stage_for_adding(
    hub: HookHub, stage: Stage, name: str, origin: Origin, entry: LockEntry
) -> StagedHook | None:
    """Stage a hook, or return None if the project has it already. Raise if another has its name."""
    project = hub.project
    check_name(name)
    folder = HookFolder.in_project(project, name)
    fetched = await stage.fetch(origin)
    locked = read_lock(project).get(name)
    if locked and _is_same_hook(project, locked, entry):
        return await _stage_again(hub, stage, name, fetched, entry, locked)

    is_free = not os.path.lexists(folder.path) or is_leftover(folder)
    if locked and (is_free or not locked.in_project):
        raise SuperagentError(f'{project.display(lock_path(project))} has "{name}" already. {_ADVICE}')
    if folder.path.is_symlink() or is_submodule(project, name):
        raise _exists_already(name)
    if is_free:
        return await stage.prepare(name, fetched, entry)
    if locked:
        entry = entry.with_choices_of(locked)
    return await _stage_for_adoption(stage, folder, origin, entry)


def _is_same_hook(project: Project, locked: LockEntry, entry: LockEntry) -> bool:
    if locked.in_project or locked.path != entry.path:
        return False
    return is_same_source(locked.source, entry.source, project)


async def _stage_again(
    hub: HookHub, stage: Stage, name: str, fetched: Fetched, entry: LockEntry, locked: LockEntry
) -> StagedHook | None:
    """A locked hook keeps its version. Adding it again can only activate it, require it or add agents."""
    wanted = locked.with_choices_of(entry)
    staged = await stage.prepare(name, fetched, wanted)
    if entry.ref and entry.ref != locked.ref:
        advice = f" To follow {entry.ref}, run: superagent ih update {name} --ref {entry.ref}"
    elif staged.entry != wanted:
        advice = f" For its latest version, run: superagent ih update {name}"
    elif not is_installed_as(HookFolder.in_project(hub.project, name), locked):
        advice = " To get the locked version, run: superagent ih sync"
    elif wanted != locked or name not in hub.activated:
        return staged._replace(adopts=True)
    else:
        advice = ""
    if wanted.required != locked.required:
        advice += f"\nTo make it required, run: superagent ih share {name} --required"
    hub.console.show(Note(f"{name} was added already.{advice}"))
    return None


async def _stage_for_adoption(
    stage: Stage, folder: HookFolder, origin: Origin, entry: LockEntry
) -> StagedHook:
    name = folder.path.name
    source_folder = local_folder(origin.source, stage.project)
    if source_folder and (source_folder / entry.path).resolve() == folder.path.resolve():
        raise SuperagentError(f"{HOOKS_FOLDER}/{name} is in the project. Run: superagent ih share {name}")
    if not folder.path.is_dir() or (folder.path / ".git").is_file():
        raise _exists_already(name)

    fetched = await stage.fetch(origin)
    if folder.has_own_repository() and fetched.commit and not origin.ref:
        # A clone that is behind its source is adopted at the commit that it has.
        with suppress(SuperagentError):
            fetched = await stage.fetch(origin, await current_commit(folder))
    staged = await stage.prepare(name, fetched, entry)
    if folder.digest() != staged.digest:
        raise _exists_already(name, ", and its files are not those of this source")
    return staged._replace(adopts=True)


def _exists_already(name: str, detail: str = "") -> SuperagentError:
    return SuperagentError(f"{HOOKS_FOLDER}/{name} exists already{detail}. {_ADVICE}")
