"""`/ih share`: gets a hook ready to be committed, so that every clone of the project can have it."""

from superagent.authoring.receipt import is_installed_as
from superagent.authoring.repository import INSTALLED_REF, HookFolder
from superagent.core.console import Note
from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_root
from superagent.core.text import count, one_line
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, read_lock
from superagent.install.placing import mark_installed, update_lock
from superagent.install.plain_files import PlainFiles, make_plain_files
from superagent.install.project_index import is_submodule, project_index, stage_lock, untrack_hook
from superagent.install.remotes import find_published, remote_names
from superagent.install.staging import Stage, staging
from superagent.install.transaction import transaction
from superagent.system.git_index import GitIndex


async def share_hook(hub: HookHub, name: str, *, required: bool, in_project: bool) -> str:
    """Lock a hook to its remote, or else make it plain files of the project, and return a summary."""
    project = hub.project
    hub.refresh()
    hook = _load_shareable(hub, name)
    index = _require_index(project)
    old = read_lock(project).get(hook.name, LockEntry())
    old = old._replace(required=old.required or required)

    with staging(project, hub.console) as stage:
        if in_project:
            entry = LockEntry().with_choices_of(old)
        else:
            entry = await _choose_entry(hub, stage, hook.name, old)
        if entry.in_project:
            files = _share_as_files(hub, stage, hook, entry, index)
            lines = _describe_files(project, hook.name, files)
        else:
            await _share_by_lock(project, hook.name, entry, index)
            lines = [f"Locked {hook.name} to {entry.source} at {entry.version[:12]}. Git ignores its folder."]
    hub.refresh()

    if entry.required:
        lines.append("It is required: nobody's agent works in this project without it.")
    if hook.name not in hub.activated:
        lines.append(f"It is not active here. Switch it on: superagent ih activate {hook.name}")
    lines.append("The changes are staged. Commit them, and then teammates run: superagent ih sync")
    return "\n".join(lines)


def _load_shareable(hub: HookHub, name: str) -> Hook:
    project = hub.project
    source = hub.find(name)
    name = source.name
    folder = project.hooks_folder / name
    shown = project.display(folder)
    if source.path != folder:
        raise SuperagentError(
            f"{name} is no folder in {project.display(project.hooks_folder)}, so it needs no sharing. "
            f"Commit it as it is, and have teammates run: superagent ih activate {name}"
        )
    for path in (project.hooks_folder, folder):
        if path.is_symlink():
            raise SuperagentError(
                f"{project.display(path)} is a link, which would lead nowhere in a clone. Put the files "
                "in its place, or remove it and install the hook with `superagent ih add SOURCE`."
            )
    if is_submodule(project, name):
        raise SuperagentError(
            f"{shown} is a git submodule, which teammates get with `git submodule update --init`. "
            f"To lock it instead, push it, and run `git rm {shown}` and then `superagent ih add URL`."
        )
    git_data = folder / ".git"
    if git_data.is_file() or git_data.is_symlink():
        raise SuperagentError(
            f"{shown} is a checkout of a repository that is kept elsewhere. Put a clone in its place."
        )
    return hub.load(name)


def _require_index(project: Project) -> GitIndex:
    index = project_index(project)
    if index is None:
        raise SuperagentError(
            f"{project.root} is no git repository, so there is nothing to share through. Run: git init"
        )
    if git_root(project.hooks_folder) != index.repository:
        raise SuperagentError(
            f"{project.display(project.hooks_folder)} is a repository of its own, so the project cannot "
            "hold its files. Share that repository, or move its .git away."
        )
    return index


async def _choose_entry(hub: HookHub, stage: Stage, name: str, old: LockEntry) -> LockEntry:
    folder = HookFolder.in_project(hub.project, name)
    if await remote_names(folder):
        published = await find_published(stage, folder, old)
        for warning in published.warnings:
            hub.console.show(Note(warning, "warning"))
        return published.entry

    # `ih add` gives no remote to a hook from a collection, a plain folder or the bundled ones.
    if old.in_project or not folder.has_own_repository():
        return LockEntry().with_choices_of(old)
    if not is_installed_as(folder, old):
        raise SuperagentError(
            f'Hook "{name}" differs from the locked version of {old.source}, and has no remote to push to. '
            f"To share it as it is here, run: superagent ih share {name} --in-project"
        )
    return old


async def _share_by_lock(project: Project, name: str, entry: LockEntry, index: GitIndex) -> None:
    folder = HookFolder.in_project(project, name)
    with transaction(project) as change:
        update_lock(project, {name: entry}, change)
        mark_installed(folder, entry, change)
        stage_lock(project, index, change)
        untrack_hook(project, name, index, change)
    if await remote_names(folder):
        # The commit is pushed, even if no remote-tracking branch says so.
        await folder.git.run("update-ref", INSTALLED_REF, entry.commit)


def _share_as_files(hub: HookHub, stage: Stage, hook: Hook, entry: LockEntry, index: GitIndex) -> PlainFiles:
    project = hub.project
    is_accepted = hook.name in hub.activated and hook.name in hub.active and not hub.states[hook.name].problem
    with transaction(project, stage.folder) as change:
        update_lock(project, {hook.name: entry}, change)
        files = make_plain_files(project, hook, index, change)
        stage_lock(project, index, change)
        if is_accepted:
            # Git now tracks another set of its files, which would count as a change to the hook.
            change.remember_activation(hub, [hook.name])
            hub.activate([hook.name])
    return files


def _describe_files(project: Project, name: str, files: PlainFiles) -> list[str]:
    folder = project.display(project.hooks_folder / name)
    lines = [f"{folder} is part of the project, with {count(len(files.staged), 'file')}."]
    if files.newly_ignored:
        patterns = one_line(", ".join(files.newly_ignored))
        lines.append(f"Left out, and added to its .gitignore: {patterns}")
    if files.history:
        lines.append(f"Its own git history is kept in {files.history}")
    return lines
