"""`/ih add`: installs hooks from a source. None of their code runs before the user agrees."""

from collections.abc import Collection, Sequence

from superagent.authoring.repository import safe_git
from superagent.core.console import Choice, Note, Output
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.project import HOOKS_FOLDER, Project, git_root
from superagent.export.agents.registry import find_agents
from superagent.export.exporting import export_hooks
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path
from superagent.install.adopting import locked_name, stage_for_adding
from superagent.install.fetching import Fetched
from superagent.install.origins import Origin, local_folder, parse_origin, repository_name
from superagent.install.placing import have_same_content, place_hooks
from superagent.install.staging import find_hooks, staging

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
    """Install hooks and return their names. Without approval, they stay inactive and are not exported."""
    project = hub.project
    origin = parse_origin(source, project)
    agent_names: tuple[str, ...] = ()
    if agents:
        # This raises for a mistyped agent before anything is fetched.
        agent_names = tuple(sorted(agent.name for agent in find_agents(agents)))
    export_summaries: list[str] = []

    def export(activated: list[str]) -> None:
        if agents:
            export_summaries.append(export_hooks(hub, agents, activated))

    with staging(project, hub.console) as stage:
        fetched = await stage.fetch(origin)
        available = find_hooks(fetched.folder, repository_name(origin, project))
        paths = _select_hooks(available, names, rename, origin)
        if _has_uncommitted_changes(project, origin, fetched):
            hub.console.show(Note(f"{origin.source} has uncommitted changes. They are left out.", "warning"))

        hooks = []
        for name, path in paths.items():
            entry = LockEntry(
                source=origin.public, ref=origin.ref, path=path, required=required, agents=agent_names
            )
            if rename is None:
                name = locked_name(project, origin.public, path) or name
            staged = await stage_for_adding(hub, stage, name, origin, entry)
            if staged:
                hooks.append(staged)
        if not hooks:
            hub.console.show(Output(f"{origin.public} has no new hook."))
            return []
        installed = [staged.name for staged in hooks]

        preview = Output("\n\n".join(stage.describe(staged) for staged in hooks))
        if await _ask_to_activate(hub, preview, yes=yes):
            approved = installed
        else:
            _require_inactive(hub, [staged.name for staged in hooks if not staged.adopts])
            approved = []
        await place_hooks(hub, stage, hooks, approved=approved, after_activation=export, untrack=True)

    hub.mark_offered(installed)
    hub.rescan()
    lines = [f"Adopted {staged.name}, whose files were in place." for staged in hooks if staged.adopts]
    inactive = [name for name in installed if name not in hub.activated]
    lines.append(_summary(project, inactive or installed, active=not inactive))
    hub.console.show(Output("\n".join([*lines, *export_summaries])))
    return installed


def _select_hooks(
    available: dict[str, str], names: Sequence[str], rename: str | None, origin: Origin
) -> dict[str, str]:
    """Map the name that each chosen hook will have to its path in the source."""
    if not available:
        raise SuperagentError(
            f"{origin.public} holds no hook. A hook.json is sought at the top, one level down, "
            f"and under {HOOKS_FOLDER}/ or hooks/."
        )
    selected = {}
    for name in names or available:
        if name not in available:
            advice = did_you_mean(name, available) or f" It has {', '.join(available)}."
            raise SuperagentError(f'{origin.public} has no hook "{name}".{advice}')
        selected[name] = available[name]
    if rename is None:
        return selected
    if len(selected) > 1:
        raise SuperagentError(f"--as names one hook. Pick one of {', '.join(selected)} with --names.")
    [path] = selected.values()
    return {rename: path}


def _has_uncommitted_changes(project: Project, origin: Origin, fetched: Fetched) -> bool:
    """Tell whether a local repository's files differ from the commit that was cloned."""
    folder = local_folder(origin.source, project)
    if not folder or not fetched.commit or origin.ref or not (folder / ".git").exists():
        return False
    # Not `git status`, which would run the filters that the folder's own git config names.
    names = safe_git(folder, project.env).list_files("--cached", "--others", "--exclude-standard")
    for name in names:
        original = folder / name
        if original.is_file() and not have_same_content(original, fetched.folder / name):
            return True
    return False


async def _ask_to_activate(hub: HookHub, preview: Output, *, yes: bool) -> bool:
    """Return True to activate, or False to keep the files only. Raise if the user cancels."""
    if yes or not hub.console.interactive:
        hub.console.show(preview)
        return yes
    choice = await hub.console.choose(f"{WARNING} Install?", _CHOICES, preview)
    if choice not in ("yes", "keep"):
        raise SuperagentError("Nothing was installed.")
    return choice == "yes"


def _require_inactive(hub: HookHub, names: Collection[str]) -> None:
    for name in sorted(names):
        if hub.would_run(name):
            raise SuperagentError(
                f'The name "{name}" is active already, so these files would run at once. Nothing was '
                f"installed. Pass --yes, or first run: superagent ih deactivate {name}"
            )


def _summary(project: Project, names: list[str], *, active: bool) -> str:
    full_names = [project.full_name(name) for name in names]
    if not active:
        sync = "superagent ih sync --global" if project.is_global else "superagent ih sync"
        return (
            f"Installed {', '.join(full_names)}, inactive. "
            f"Read it with `superagent ih view {full_names[0]}`.\n"
            f"Then `{sync}` installs its dependencies and activates it (in a script, add --yes)."
        )
    if project.is_global:
        return f"Installed {', '.join(full_names)}, active in every project."
    summary = f"Installed and activated {', '.join(names)}."
    if git_root(project.root):
        summary += (
            f"\nTo share it, commit {project.display(lock_path(project))} and the .gitignore beside it."
        )
    return summary
