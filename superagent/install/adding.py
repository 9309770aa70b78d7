"""`/ih add`: installs hooks from a source. None of their code runs before the user agrees."""

import os
from collections.abc import Sequence

from superagent.authoring.repository import list_files
from superagent.authoring.scaffold import check_name
from superagent.core.console import Choice, Note, Output
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.project import HOOKS_FOLDER, git_root
from superagent.export.agents.registry import find_agents
from superagent.export.exporting import export_hooks
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path, read_lock
from superagent.install.origins import Fetched, Origin, local_folder, read_origin, repository_name
from superagent.install.placing import place
from superagent.install.staging import hooks_in, staging

WARNING = "An active hook runs its code as you."

_CHOICES = (
    Choice("no", "Cancel"),
    Choice("keep", "Keep the files only", "Nothing runs, so that you can read them first"),
    Choice("yes", "Install and activate"),
)


async def add_hooks(
    hub: HookHub,
    source: str,
    names: Sequence[str],
    *,
    yes: bool,
    rename: str | None = None,
    required: bool = False,
    agents: Sequence[str] = (),
) -> list[str]:
    """The names installed. Where nobody agrees, the files are kept but stay inactive and unexported."""
    project, console = hub.project, hub.console
    origin, exported = read_origin(source, project), []
    if agents:
        find_agents(agents)  # A mistyped agent stops it before anything is fetched.

    def export(active: list[str]) -> None:
        exported.append(export_hooks(hub, agents, active))

    with staging(project, console) as stage:
        fetched = await stage.fetch(origin)
        paths = _choose(hooks_in(fetched.folder, repository_name(origin, project)), names, rename, origin)
        for name in paths:
            _refuse_taken(hub, name)
        _warn_of_uncommitted(hub, origin, fetched)
        entry = LockEntry(origin.public, origin.ref, required=required)
        hooks = [
            await stage.prepare(name, fetched, entry._replace(path=path)) for name, path in paths.items()
        ]
        answer = await _ask(hub, Output("\n\n".join(map(stage.describe, hooks))), yes)
        listed = sorted(filter(hub.would_run, paths))
        if answer == "keep" and listed:
            raise SuperagentError(
                f'The name "{listed[0]}" is active already, so these files would run at once. Nothing was '
                f"installed. Pass --yes, or first run: superagent ih deactivate {listed[0]}"
            )
        await place(hub, stage, hooks, list(paths) if answer == "yes" else [], export if agents else None)
    hub.mark_offered(paths)
    hub.rescan()
    console.show(Output("\n".join([_summary(hub, list(paths), answer == "yes"), *exported])))
    return list(paths)


def _choose(
    found: dict[str, str], names: Sequence[str], rename: str | None, origin: Origin
) -> dict[str, str]:
    if not found:
        raise SuperagentError(
            f"{origin.public} holds no hook. A hook.json is sought at the top, one level down, "
            f"and under {HOOKS_FOLDER}/ or hooks/."
        )
    if unknown := [name for name in names if name not in found]:
        advice = did_you_mean(unknown[0], found) or f" It has {', '.join(found)}."
        raise SuperagentError(f'{origin.public} has no hook "{unknown[0]}".{advice}')
    chosen = {name: found[name] for name in names or found}
    if rename is None:
        return chosen
    if len(chosen) > 1:
        raise SuperagentError(f"--as names one hook. Pick one of {', '.join(chosen)} with --names.")
    return dict.fromkeys([rename], *chosen.values())


def _refuse_taken(hub: HookHub, name: str) -> None:
    project = hub.project
    check_name(name)
    if os.path.lexists(project.hooks_folder / name):
        taken = f"{HOOKS_FOLDER}/{name} exists already"
    elif name in read_lock(project):
        taken = f'{project.display(lock_path(project))} has "{name}" already'
    else:
        return
    raise SuperagentError(f"{taken}. Update or remove it, or install this one with --as NAME.")


def _warn_of_uncommitted(hub: HookHub, origin: Origin, fetched: Fetched) -> None:
    folder = local_folder(origin.source, hub.project)
    # Not `git status`, which would run the filters that the folder's own git config names.
    if folder and fetched.commit and not origin.ref and (folder / ".git").exists():
        names = list_files(folder, "--cached", "--others", "--exclude-standard")
        pairs = ((folder / name, fetched.folder / name) for name in names if (folder / name).is_file())
        if any(not there.is_file() or here.read_bytes() != there.read_bytes() for here, there in pairs):
            hub.console.show(Note(f"{origin.source} has uncommitted changes. They are left out.", "warning"))


async def _ask(hub: HookHub, detail: Output, yes: bool) -> str:
    if yes or not hub.console.interactive:
        hub.console.show(detail)
        return "yes" if yes else "keep"
    if (answer := await hub.console.choose(f"{WARNING} Install?", _CHOICES, detail)) in ("yes", "keep"):
        return answer
    raise SuperagentError("Nothing was installed.")


def _summary(hub: HookHub, names: list[str], active: bool) -> str:
    project = hub.project
    if active:
        share = f"\nTo share it, commit {project.display(lock_path(project))} and the .gitignore beside it."
        return f"Installed and activated {', '.join(names)}.{share if git_root(project.root) else ''}"
    return (
        f"Installed {', '.join(names)}, inactive. Read it with `superagent ih view {names[0]}`.\n"
        "Then `superagent ih sync` installs its dependencies and activates it (in a script, add --yes)."
    )
