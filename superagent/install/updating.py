"""`/ih update` and `/ih outdated`: compare installed hooks with the latest version of their source."""

from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.core.console import Note, Output
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import count
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.origins import Origin, validate_origin
from superagent.install.placing import place_hooks, update_lock
from superagent.install.replacing import preview_change, require_approval, require_replaceable
from superagent.install.staging import Stage, StagedHook, staging
from superagent.install.transaction import transaction

_NO_SOURCES = "No hook here comes from a source, so there is nothing to update."


async def update_hook(hub: HookHub, name: str, ref: str | None, *, yes: bool) -> str:
    """Install the latest version of a hook's ref, or of the given ref, and return a summary."""
    entry = _find_lock_entry(hub, name)
    if ref is not None:
        entry = entry._replace(ref=ref)
    with staging(hub.project, hub.console) as stage:
        return await _update(hub, stage, name, entry, yes=yes)


async def update_all_hooks(hub: HookHub, *, yes: bool) -> None:
    """Update every hook that has a source. One that fails does not stop the others."""
    entries = _entries_with_source(hub)
    if not entries:
        hub.console.show(Output(_NO_SOURCES))
        return
    failed = []
    with staging(hub.project, hub.console) as stage:
        for name, entry in entries.items():
            try:
                hub.console.show(Output(await _update(hub, stage, name, entry, yes=yes)))
            except SuperagentError as error:
                hub.console.show(Note(f"{name}: {error}", "error"))
                failed.append(name)
    if failed:
        raise SuperagentError(f"Not updated: {', '.join(failed)}.")


async def show_outdated(hub: HookHub) -> None:
    """Show the hooks whose source has another version than the locked one. Nothing is changed."""
    entries = _entries_with_source(hub)
    if not entries:
        hub.console.show(Output(_NO_SOURCES))
        return
    lines = []
    failed = []
    with staging(hub.project, hub.console) as stage:
        for name, entry in entries.items():
            try:
                latest = await _stage_latest(stage, name, entry)
            except SuperagentError as error:
                hub.console.show(Note(f"{name}: {error}", "error"))
                failed.append(name)
                continue
            if _is_outdated(hub, entry, latest):
                lines.append(f"{name}  {entry.version[:12]} → {latest.entry.version[:12]}  {entry.source}")
    if lines:
        lines.append("To see the changes and take them: superagent ih update NAME (or --all)")
        hub.console.show(Output("\n".join(lines)))
    if failed:
        raise SuperagentError(f"Not checked: {', '.join(failed)}.")
    if not lines:
        hub.console.show(Output(f"Up to date: {count(len(entries), 'hook')}."))


def _is_outdated(hub: HookHub, entry: LockEntry, latest: StagedHook) -> bool:
    if latest.entry.version == entry.version:
        return False
    folder = HookFolder.in_project(hub.project, latest.name)
    if entry.path and is_installed_as(folder, entry):
        return folder.digest() != latest.digest  # In a collection, a commit may be about another hook.
    return True


def _entries_with_source(hub: HookHub) -> dict[str, LockEntry]:
    return {name: entry for name, entry in read_lock(hub.project).items() if not entry.in_project}


async def _stage_latest(stage: Stage, name: str, entry: LockEntry) -> StagedHook:
    fetched = await stage.fetch(validate_origin(Origin(entry.source, entry.ref)))
    return await stage.prepare(name, fetched, entry)


async def _update(hub: HookHub, stage: Stage, name: str, entry: LockEntry, *, yes: bool) -> str:
    project = hub.project
    folder = HookFolder.in_project(project, name)
    staged = await _stage_latest(stage, name, entry)
    if is_installed_as(folder, staged.entry):
        with transaction(project) as change:
            update_lock(project, {name: staged.entry}, change)
        return f"{name} is up to date."
    await require_replaceable(folder)
    preview = await preview_change(stage, staged)
    await require_approval(hub, "Update it?", preview, yes=yes)
    await require_replaceable(folder)  # Files may have been edited while the question was open.
    is_active = name in hub.activated
    await place_hooks(hub, stage, [staged], approved=[name] if is_active else [])

    summary = f"Updated {name}."
    if staged.entry.commit:
        summary = f"Updated {name} to {staged.entry.commit[:12]}."
    if not is_active:
        summary += " It is inactive; `superagent ih sync` activates it."
    return summary


def _find_lock_entry(hub: HookHub, name: str) -> LockEntry:
    project = hub.project
    entries = read_lock(project)
    if name in entries and entries[name].in_project:
        raise SuperagentError(
            f'Hook "{name}" lives in the project, so it has no source to update from. '
            "`git pull` brings its changes, and `superagent ih sync` installs its dependencies."
        )
    if name in entries:
        return entries[name]
    if name in hub.sources:
        raise SuperagentError(
            f'Hook "{name}" was not installed by `ih add`, so it has no source to update from.'
        )
    advice = did_you_mean(name, entries) or " `superagent ih list` shows the hooks."
    raise SuperagentError(f'{project.display(lock_path(project))} has no hook "{name}".{advice}')
