"""`/ih sync` and `update`: bring installed hooks to their locked version, or to their source's latest."""

import os
from pathlib import Path

from superagent.authoring.dependencies import install_steps
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import digest_of, git, has_own_repository, unsaved_work
from superagent.core.console import Output, confirm
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import count
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.adding import WARNING
from superagent.install.origins import Origin, checked
from superagent.install.placing import all_or_nothing, place, record
from superagent.install.staging import Stage, Staged, staging


async def sync_hooks(hub: HookHub, *, yes: bool) -> str:
    project = hub.project
    if not lock_path(project).exists():
        raise SuperagentError(
            f"There is no {project.display(lock_path(project))}. `superagent ih add` makes it."
        )
    entries = read_lock(project)
    if not (due := {name: entry for name, entry in entries.items() if not _is_in_sync(hub, name, entry)}):
        return f"Up to date: {count(len(entries), 'hook')}."
    with staging(project, hub.console) as stage:
        hooks = [await _stage_locked(stage, name, entry) for name, entry in due.items()]
        parts = [await _preview(stage, each) for each in hooks]
        await _agree(hub, "Install and activate?", "\n\n".join(parts), yes)
        for each in hooks:  # The question may have been open for long.
            if each.folder != project.hooks_folder / each.name:
                await _refuse_to_lose(project.hooks_folder / each.name)
        await place(hub, stage, hooks, list(due))
    return f"Installed and activated {', '.join(due)}."


def _is_in_sync(hub: HookHub, name: str, entry: LockEntry) -> bool:
    folder = hub.project.hooks_folder / name
    if name not in hub.activated or name not in hub.active or hub.states[name].problem:
        return False
    has_dependencies = all((folder / step.makes).exists() for step in install_steps(folder))
    return has_dependencies and is_installed_as(folder, entry)


async def _stage_locked(stage: Stage, name: str, entry: LockEntry) -> Staged:
    """A folder that is here already is compared with its source, as a clone could have brought any files."""
    staged = await stage.prepare(name, await stage.fetch(Origin(entry.source), entry.commit), entry)
    if not entry.commit and staged.digest != entry.digest:
        raise SuperagentError(
            f'Hook "{name}": {entry.source} is no longer as it was locked. '
            f"To take it as it is now, run: superagent ih update {name}"
        )
    staged = staged._replace(locked=entry)
    folder = stage.project.hooks_folder / name
    is_current = not has_own_repository(folder) or is_installed_as(folder, entry)
    if folder.is_dir() and is_current and digest_of(folder) == staged.digest:
        return staged._replace(folder=folder)
    await _refuse_to_lose(folder)
    return staged


async def update_hook(hub: HookHub, name: str, ref: str | None, *, yes: bool) -> str:
    project, entries = hub.project, read_lock(hub.project)
    if name not in entries and name in hub.sources:
        raise SuperagentError(
            f'Hook "{name}" was not installed by `ih add`, so it has no source to update from.'
        )
    if name not in entries:
        advice = did_you_mean(name, entries) or " `superagent ih list` shows the hooks."
        raise SuperagentError(f'{project.display(lock_path(project))} has no hook "{name}".{advice}')
    old, folder = entries[name], project.hooks_folder / name
    origin = checked(Origin(old.source, old.ref if ref is None else ref))
    with staging(project, hub.console) as stage:
        staged = await stage.prepare(name, await stage.fetch(origin), old._replace(ref=origin.ref))
        if is_installed_as(folder, staged.locked):
            with all_or_nothing(project) as undo:
                record(project, {name: staged.locked}, undo)
            return f"{name} is up to date."
        await _refuse_to_lose(folder)
        await _agree(hub, "Update it?", await _preview(stage, staged), yes)
        await _refuse_to_lose(folder)  # The question may have been open for long.
        is_active = name in hub.activated
        await place(hub, stage, [staged], [name] if is_active else [])
    done = f"Updated {name}{f' to {staged.locked.commit[:12]}' if staged.locked.commit else ''}."
    return done if is_active else f"{done} It is inactive; `superagent ih sync` activates it."


async def _refuse_to_lose(folder: Path) -> None:
    if not os.path.lexists(folder) or (
        folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir())
    ):
        return
    if not has_own_repository(folder):
        raise SuperagentError(
            f"{folder} differs from its source, and Superagent did not put it there. "
            "Move it away, or take its entry out of the lock file."
        )
    if work := await unsaved_work(folder, untracked_too=False):
        raise SuperagentError(
            f'Hook "{folder.name}" has {work}, which would be lost. Undo it, or move the folder.'
        )


async def _preview(stage: Stage, staged: Staged) -> str:
    """What changes, then what would run."""
    folder, diff = stage.project.hooks_folder / staged.name, ""
    if folder != staged.folder and has_own_repository(folder):
        await git(staged.folder, "fetch", "--quiet", "--no-tags", str(folder.absolute()), "HEAD")
        # `--text`, as the new version's .gitattributes could hide a script's changes.
        options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text")
        diff = await git(staged.folder, "diff", *options, "FETCH_HEAD", "HEAD", "--")
    return f"{diff}\n{stage.describe(staged)}".lstrip("\n")


async def _agree(hub: HookHub, question: str, preview: str, yes: bool) -> None:
    detail = Output(preview, "diff")
    if yes or not hub.console.interactive:
        hub.console.show(detail)
        if not yes:
            raise SuperagentError("Nothing was changed, as nobody is there to agree. Pass --yes.")
    elif not await confirm(hub.console, f"{WARNING} {question}", detail):
        raise SuperagentError("Nothing was changed.")
