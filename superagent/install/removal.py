"""`/ih remove`: deletes a hook, but no work that exists nowhere else."""

import os

from superagent.authoring.repository import HookFolder
from superagent.authoring.switching import deactivate
from superagent.core.errors import SuperagentError
from superagent.export.exporting import unexport_hooks
from superagent.hooks.config.store import forget_values
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import read_lock
from superagent.install.placing import update_lock
from superagent.install.staging import staging
from superagent.install.transaction import transaction


async def remove_hook(hub: HookHub, name: str, *, force: bool) -> str:
    """Delete a hook with its lock entry, activation and exports, and return a summary."""
    project = hub.project
    entry = read_lock(project).get(name)
    if entry is None:
        name = hub.find(name).name
    folder = HookFolder.in_project(project, name)
    source = hub.sources.get(name)
    if source and source.path != folder.path:
        raise SuperagentError(
            f"{name} may hold other settings, so it is not deleted. Run: superagent ih deactivate {name}"
        )

    is_link = folder.path.is_symlink()
    if folder.path.is_dir() and not is_link and not force:
        work = await folder.unsaved_work(include_untracked=True)
        if work:
            raise SuperagentError(
                f'Hook "{name}" has {work}. Keep a copy elsewhere, or pass --force to lose that.'
            )

    with staging(project, hub.console) as stage, transaction(project, stage.folder) as change:
        update_lock(project, {name: None}, change)
        if os.path.lexists(folder.path):
            change.delete(folder.path)
        if name in hub.activated:
            change.remember_activation(hub, [name])
            deactivate(hub, [name])
        export_summary = unexport_hooks(hub, [name])
    forget_values(project, name)

    summary = f"Removed {project.full_name(name)}."
    if is_link:
        summary = f"Removed the link {name}, and left its files."
    elif entry and entry.in_project:
        summary += " Its files were part of the project: commit their deletion with the lock file."
    return f"{export_summary}\n{summary}".strip()
