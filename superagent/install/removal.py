"""`/ih remove`: deletes a hook, but no work that exists nowhere else."""

import os

from superagent.authoring.repository import unsaved_work
from superagent.authoring.switching import deactivate
from superagent.core.errors import SuperagentError
from superagent.export.exporting import unexport_hooks
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import read_lock
from superagent.install.placing import all_or_nothing, move, record
from superagent.install.staging import staging


async def remove_hook(hub: HookHub, name: str, *, force: bool) -> str:
    project = hub.project
    if name not in read_lock(project):
        name = hub.find(name).name
    folder, source = project.hooks_folder / name, hub.sources.get(name)
    if source and source.path != folder:
        raise SuperagentError(
            f"{name} may hold other settings, so it is not deleted. Run: superagent ih deactivate {name}"
        )
    is_link = folder.is_symlink()
    may_lose_work = folder.is_dir() and not is_link and not force
    if may_lose_work and (work := await unsaved_work(folder, untracked_too=True)):
        raise SuperagentError(
            f'Hook "{name}" has {work}. Keep a copy elsewhere, or pass --force to lose that.'
        )
    with staging(project, hub.console) as stage, all_or_nothing(project) as undo:
        record(project, {name: None}, undo)
        if os.path.lexists(folder):
            move(folder, stage.folder / "removed", undo)
        if name in hub.activated:
            undo.callback(hub.activation_restorer([name]))
            deactivate(hub, [name])
        unexported = unexport_hooks(hub, [name])
    removed = f"Removed the link {name}, and left its files." if is_link else f"Removed {name}."
    return f"{unexported}\n{removed}".strip()
