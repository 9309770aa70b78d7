"""`/ih sync` and `update`: bring installed hooks to their locked version, or to their source's latest."""

import os
from pathlib import Path

from superagent.authoring.dependencies import install_steps
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder, safe_git
from superagent.core.console import Output, confirm
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import count
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.adding import WARNING
from superagent.install.origins import Origin, validate_origin
from superagent.install.placing import place_hooks, transaction, update_lock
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
        previews = [await _preview(stage, staged) for staged in hooks]
        await _require_approval(hub, "Install and activate?", "\n\n".join(previews), yes=yes)
        # Files may have been edited while the question was open.
        for staged in hooks:
            if not stage.is_in_place(staged):
                await _require_replaceable(HookFolder.in_project(project, staged.name))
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
    await _require_replaceable(existing)
    return staged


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
        await _require_replaceable(folder)
        preview = await _preview(stage, staged)
        await _require_approval(hub, "Update it?", preview, yes=yes)
        await _require_replaceable(folder)  # Files may have been edited while the question was open.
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


async def _require_replaceable(folder: HookFolder) -> None:
    """Raise SuperagentError if replacing the folder would lose work."""
    if not os.path.lexists(folder.path) or _is_empty_folder(folder.path):
        return
    if not folder.has_own_repository():
        raise SuperagentError(
            f"{folder.path} differs from its source, and Superagent did not put it there. "
            "Move it away, or take its entry out of the lock file."
        )
    work = await folder.unsaved_work(include_untracked=False)
    if work:
        raise SuperagentError(
            f'Hook "{folder.path.name}" has {work}, which would be lost. Undo it, or move the folder.'
        )


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


async def _preview(stage: Stage, staged: StagedHook) -> str:
    """Return the diff from the installed version, followed by what the new one would run."""
    installed = HookFolder.in_project(stage.project, staged.name)
    diff = ""
    if not stage.is_in_place(staged) and installed.has_own_repository():
        git = safe_git(staged.folder, stage.project.env)
        await git.run("fetch", "--quiet", "--no-tags", str(installed.path), "HEAD")
        # Without `--text`, the new version's .gitattributes could hide a script's changes.
        options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text")
        diff = await git.run("diff", *options, "FETCH_HEAD", "HEAD", "--")
    return f"{diff}\n{stage.describe(staged)}".lstrip("\n")


async def _require_approval(hub: HookHub, question: str, preview: str, *, yes: bool) -> None:
    detail = Output(preview, "diff")
    if yes:
        hub.console.show(detail)
    elif not hub.console.interactive:
        hub.console.show(detail)
        raise SuperagentError("Nothing was changed, as nobody is there to agree. Pass --yes.")
    elif not await confirm(hub.console, f"{WARNING} {question}", detail):
        raise SuperagentError("Nothing was changed.")
