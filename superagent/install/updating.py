"""`/ih update`: brings an installed hook to the latest version of its source."""

from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.origins import Origin, validate_origin
from superagent.install.placing import place_hooks, transaction, update_lock
from superagent.install.replacing import preview_change, require_approval, require_replaceable
from superagent.install.staging import staging


async def update_hook(hub: HookHub, name: str, ref: str | None, *, yes: bool) -> str:
    """Install the latest version of a hook's ref, or of the given ref, and return a summary."""
    project = hub.project
    entry = _find_lock_entry(hub, name)
    if ref is not None:
        entry = entry._replace(ref=ref)
    origin = validate_origin(Origin(entry.source, entry.ref))
    folder = HookFolder.in_project(project, name)

    with staging(project, hub.console) as stage:
        fetched = await stage.fetch(origin)
        staged = await stage.prepare(name, fetched, entry)
        if is_installed_as(folder, staged.entry):
            with transaction(project) as undo:
                update_lock(project, {name: staged.entry}, undo)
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
    if name in entries:
        return entries[name]
    if name in hub.sources:
        raise SuperagentError(
            f'Hook "{name}" was not installed by `ih add`, so it has no source to update from.'
        )
    advice = did_you_mean(name, entries) or " `superagent ih list` shows the hooks."
    raise SuperagentError(f'{project.display(lock_path(project))} has no hook "{name}".{advice}')
