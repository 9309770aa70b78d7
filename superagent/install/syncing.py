"""`/ih sync`: brings installed hooks to their locked version."""

from superagent.authoring.dependencies import install_steps
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.core.errors import SuperagentError
from superagent.core.text import count
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.origins import Origin
from superagent.install.placing import place_hooks
from superagent.install.replacing import preview_change, require_approval, require_replaceable
from superagent.install.staging import Stage, StagedHook, staging


async def sync_hooks(hub: HookHub, *, yes: bool) -> str:
    """Install and activate every hook of the lock file, and return a summary."""
    project = hub.project
    lock_file = lock_path(project)
    if not lock_file.exists():
        raise SuperagentError(f"There is no {project.display(lock_file)}. `superagent ih add` makes it.")
    entries = read_lock(project)
    outdated = [name for name, entry in entries.items() if not _is_in_sync(hub, name, entry)]
    if not outdated:
        return f"Up to date: {count(len(entries), 'hook')}."

    with staging(project, hub.console) as stage:
        hooks = [await _stage_locked_version(stage, name, entries[name]) for name in outdated]
        previews = [await preview_change(stage, staged) for staged in hooks]
        await require_approval(hub, "Install and activate?", "\n\n".join(previews), yes=yes)
        # Files may have been edited while the question was open.
        for staged in hooks:
            if not stage.is_in_place(staged):
                await require_replaceable(HookFolder.in_project(project, staged.name))
        await place_hooks(hub, stage, hooks, approved=outdated)
    return f"Installed and activated {', '.join(outdated)}."


def _is_in_sync(hub: HookHub, name: str, entry: LockEntry) -> bool:
    if name not in hub.activated or name not in hub.active or hub.states[name].problem:
        return False
    folder = HookFolder.in_project(hub.project, name)
    has_dependencies = all((folder.path / step.creates).exists() for step in install_steps(folder.path))
    return has_dependencies and is_installed_as(folder, entry)


async def _stage_locked_version(stage: Stage, name: str, entry: LockEntry) -> StagedHook:
    fetched = await stage.fetch(Origin(entry.source), entry.commit)
    staged = await stage.prepare(name, fetched, entry)
    if not entry.commit and staged.digest != entry.digest:
        raise SuperagentError(
            f'Hook "{name}": {entry.source} is no longer as it was locked. '
            f"To take it as it is now, run: superagent ih update {name}"
        )
    staged = staged._replace(entry=entry)

    # An existing folder is compared with its source, as a clone of the project could have brought any files.
    existing = HookFolder.in_project(stage.project, name)
    is_other_version = existing.has_own_repository() and not is_installed_as(existing, entry)
    if existing.path.is_dir() and not is_other_version and existing.digest() == staged.digest:
        return staged._replace(folder=existing.path)
    await require_replaceable(existing)
    return staged
