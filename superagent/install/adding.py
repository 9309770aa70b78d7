"""`/ih add`: installs hooks from a source. None of their code runs before the user agrees."""

from collections.abc import Collection, Sequence

from superagent.authoring.repository import safe_git
from superagent.core.console import Choice, Note, Output
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.project import Project, git_root
from superagent.core.text import one_line
from superagent.export.agents.registry import find_agents
from superagent.export.exporting import export_hooks
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry, lock_path
from superagent.install.adopting import locked_name, stage_for_adding
from superagent.install.fetching import Fetched
from superagent.install.finding import WHERE_SOUGHT, Candidate, find_candidates
from superagent.install.origins import Origin, local_folder, parse_origin, repository_name
from superagent.install.placing import have_same_content, place_hooks
from superagent.install.staging import Stage, StagedHook, staging

WARNING = "A hook without a sandbox runs its code as you."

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
        available = find_candidates(fetched.folder, repository_name(origin, project), origin)
        chosen = _select_hooks(available, names, rename, origin)
        if _has_uncommitted_changes(project, origin, fetched):
            hub.console.show(Note(f"{origin.source} has uncommitted changes. They are left out.", "warning"))

        hooks = []
        for name, (path, _, listed_origin) in chosen.items():
            own_origin = listed_origin or origin
            entry = LockEntry(
                source=own_origin.public, ref=own_origin.ref, path=path, required=required, agents=agent_names
            )
            if rename is None:
                name = locked_name(project, own_origin.public, path) or name
            staged = await stage_for_adding(hub, stage, name, own_origin, entry)
            if staged:
                hooks.append(staged)
        if not hooks:
            hub.console.show(Output(f"{origin.public} has no new hook."))
            return []
        installed = [staged.name for staged in hooks]

        if await _ask_to_activate(hub, stage, hooks, yes=yes):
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
    available: dict[str, Candidate], names: Sequence[str], rename: str | None, origin: Origin
) -> dict[str, Candidate]:
    """Return the chosen hooks, by the names that they will have."""
    if not available:
        raise SuperagentError(f"{origin.public} holds no hook. {WHERE_SOUGHT}")
    listed = one_line(", ".join(available), 1000)
    selected = {}
    for name in names or [name for name, candidate in available.items() if candidate.by_default]:
        if name not in available:
            advice = did_you_mean(name, available) or f" It has {listed}."
            raise SuperagentError(f'{origin.public} has no hook "{name}".{advice}')
        selected[name] = available[name]
    if not selected:
        raise SuperagentError(
            f"{origin.public} lists plugins from elsewhere. Pick some with --names: {listed}"
        )
    if rename is None:
        return selected
    if len(selected) > 1:
        raise SuperagentError(f"--as names one hook. Pick one of {', '.join(selected)} with --names.")
    [candidate] = selected.values()
    return {rename: candidate}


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


async def _ask_to_activate(hub: HookHub, stage: Stage, hooks: Sequence[StagedHook], *, yes: bool) -> bool:
    """Return True to activate, or False to keep the files only. Raise if the user cancels."""
    summary = Output("\n\n".join(stage.describe(staged, whole=False) for staged in hooks))
    if yes or not hub.console.interactive:
        hub.console.show(summary)
        return yes
    details = Output("\n\n".join(stage.describe(staged) for staged in hooks))
    question = f"{WARNING} Install?"
    choices = list(_CHOICES)
    if details != summary:
        choices.insert(1, Choice("details", "Show the details"))
    choice = await hub.console.choose(question, choices, summary)
    if choice == "details":
        choice = await hub.console.choose(question, _CHOICES, details)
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
