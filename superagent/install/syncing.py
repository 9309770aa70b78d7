"""`/ih sync`: makes every locked or active hook ready to run in this checkout."""

from collections.abc import Mapping, Sequence

from superagent.authoring.installing import PendingInstall, install_pending, pending_installs
from superagent.authoring.packages.needs import Lack, install_needs
from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import HookFolder
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.text import count, join_lines
from superagent.hooks.gitlinks import gitlink_problem, stray_gitlinks
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.locked_agents import export_locked_hooks
from superagent.install.origins import Origin
from superagent.install.placing import place_hooks
from superagent.install.replacing import preview_change, require_approval, require_replaceable
from superagent.install.staging import Stage, StagedHook, staging


async def sync_hooks(hub: HookHub, *, yes: bool) -> str:
    """Install and activate the locked hooks, give the active ones their dependencies, and sum that up."""
    entries = read_lock(hub.project)
    outdated = {name: entry for name, entry in entries.items() if not _is_in_sync(hub, name, entry)}
    pending, problems = _pending_installs(hub, entries, outdated)

    summaries = []
    if outdated:
        await _sync_locked(hub, outdated, pending, yes=yes)
        summaries.append(f"Installed and activated {', '.join(map(hub.project.full_name, outdated))}.")
    elif pending:
        preview = "\n\n".join(install.describe() for install in pending)
        await require_approval(hub, "Install the dependencies?", preview, yes=yes)
    if pending:
        await install_pending(hub, pending)
        names = ", ".join(install.hook.name for install in pending)
        summaries.append(f"Installed the dependencies of {names}.")

    try:
        summaries += export_locked_hooks(hub, entries)
    except SuperagentError as error:
        problems.append(str(error))

    problems += _empty_gitlink_problems(hub)
    if problems:
        raise SuperagentError(join_lines(*summaries, *dict.fromkeys(problems)))
    if not summaries:
        summaries.append(_nothing_to_do(hub, entries))
    return join_lines(*summaries, _left_inactive(hub))


def _is_in_sync(hub: HookHub, name: str, entry: LockEntry) -> bool:
    """Tell whether a locked hook is active in its locked version. Its dependencies do not count."""
    if name not in hub.activated or name not in hub.active or hub.states[name].problem:
        return False
    return entry.in_project or is_installed_as(HookFolder.in_project(hub.project, name), entry)


def _pending_installs(
    hub: HookHub, entries: Mapping[str, LockEntry], outdated: Mapping[str, LockEntry]
) -> tuple[list[PendingInstall], list[str]]:
    """Return what the other active hooks lack, and a problem for each one that cannot be read."""
    pending = []
    problems = []
    for name, state in hub.states.items():
        source = hub.sources.get(name)
        if name in outdated or not state.active or source is None or not source.path.is_dir():
            continue
        try:
            pending += pending_installs([hub.load(name)])
        except ConfigError as error:
            problems.append(f'The dependencies of hook "{name}" are not known. {error}')
    return [install for install in pending if not _was_fetched(install, entries)], problems


def _was_fetched(install: PendingInstall, entries: Mapping[str, LockEntry]) -> bool:
    """Activating a hook from a source filled its tool's cache, though older releases kept no record."""
    entry = entries.get(install.hook.name)
    if entry is None or entry.in_project:
        return False
    return all(need.lack is Lack.UNFETCHED for need in install.needs)


async def _sync_locked(
    hub: HookHub, outdated: Mapping[str, LockEntry], pending: Sequence[PendingInstall], *, yes: bool
) -> None:
    """Put locked hooks in place, after one question that also covers the pending installs."""
    project = hub.project
    with staging(project, hub.console) as stage:
        hooks = []
        previews = []
        for name, entry in outdated.items():
            if entry.in_project:
                staged = _project_hook(hub, name, entry)
                previews.append(_describe_project_hook(stage, staged))
            else:
                staged = await _stage_locked_version(stage, name, entry)
                previews.append(await preview_change(stage, staged))
            hooks.append(staged)
        previews += [install.describe() for install in pending]
        await require_approval(hub, "Install and activate?", "\n\n".join(previews), yes=yes)
        # Files may have been edited while the question was open.
        for staged in hooks:
            if not stage.is_in_place(staged):
                await require_replaceable(HookFolder.in_project(project, staged.name))
        await place_hooks(hub, stage, hooks, approved=list(outdated))


def _project_hook(hub: HookHub, name: str, entry: LockEntry) -> StagedHook:
    """Load a hook whose files the project holds, and which so has nothing to fetch."""
    project = hub.project
    folder = project.hooks_folder / name
    if not folder.is_dir() or not any(folder.iterdir()):
        if name in stray_gitlinks(project):
            raise SuperagentError(gitlink_problem(name))
        raise SuperagentError(
            f'{project.display(lock_path(project))} says that hook "{name}" lives in this project, but '
            f"{project.display(folder)} has no files. Restore them with git, or have its author commit them."
        )
    hook = hub.load(name)
    install_needs(folder)  # This raises for a broken list of dependencies, before the user is asked.
    return StagedHook(name=name, folder=folder, hook=hook, entry=entry, digest="")


def _describe_project_hook(stage: Stage, staged: StagedHook) -> str:
    title = f"{staged.name}, in this project"
    if staged.entry.required:
        title += " (required)"
    _, *details = stage.describe(staged).split("\n")
    return "\n".join([title, *details])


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


def _empty_gitlink_problems(hub: HookHub) -> list[str]:
    """A hook that reached this clone as an empty folder is not up to date, and only its author can help."""
    folder = hub.project.hooks_folder
    empty = {path.name for path in folder.glob("*") if path.is_dir() and not any(path.iterdir())}
    if not empty:
        return []
    return [gitlink_problem(name) for name in stray_gitlinks(hub.project) if name in empty]


def _nothing_to_do(hub: HookHub, entries: Mapping[str, LockEntry]) -> str:
    names = entries.keys() | hub.active.keys()
    if not names:
        return "Nothing to sync, as no hook is locked or active."
    return f"Up to date: {count(len(names), 'hook')}."


def _left_inactive(hub: HookHub) -> str:
    """Name the project's hooks that a teammate may have expected `sync` to switch on."""
    names = []
    for name, source in hub.sources.items():
        is_in_hooks_folder = source.path.parent == hub.project.hooks_folder
        if is_in_hooks_folder and name not in hub.states and not hub.was_offered(name):
            names.append(name)
    if not names:
        return ""
    command = f"superagent ih activate {' '.join(names)}"
    return f"Not locked, so left inactive: {', '.join(names)}. To switch them on: {command}"
