"""Finds out whether this project's guards are in force in another agent."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.core.project import Project
from superagent.export.agents.adapter import ExternalAgent, Obstacle
from superagent.export.doctor.entry_probe import ProbeFailed, send_probe
from superagent.export.doctor.finding import Finding
from superagent.export.entries import Target, is_portable_command
from superagent.export.git_status import is_tracked
from superagent.export.outdated import Gap, agent_gaps
from superagent.export.probe import guard_names
from superagent.export.record import Export, is_internal, session_exports
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event
from superagent.hooks.hub import HookHub


class _Entry(NamedTuple):
    """An exported entry that runs before a tool call."""

    path: Path
    command: str
    export_command: str  # The one that writes it again.


def check_agent(hub: HookHub, agent: ExternalAgent) -> list[Finding]:
    """Return what keeps the guards from working in this agent, or else one finding that says they do."""
    project = hub.project
    export = session_exports(project).get(agent.name)
    hooks = _hooks_meant_for(hub, export)
    entries = list(_gate_entries(project, agent))
    obstacles = []
    if export or entries:
        obstacles += agent.switches(project)
    reached: set[str] = set()
    if entries:
        reached, entry_obstacles = _probe_entries(project, agent, entries, guard_names(hooks))
        obstacles += entry_obstacles
    elif _needs_gate_entry(hooks) or (guard_names(hooks) and not export):
        obstacles.append(_no_entry(project, agent, guard_names(hooks)))

    if export and not obstacles:
        obstacles += [_as_obstacle(gap) for gap in agent_gaps(hub, agent, export, events_only=True)]
    if obstacles:
        return [Finding(agent.title, "problem", cause, fix) for cause, fix in obstacles]
    if not entries and not export:
        return [Finding(agent.title, "note", "Nothing is exported to it, and no guard is active here.")]

    summary = "It runs the exported hooks. None of them guards a tool call here."
    if reached:
        summary = f"Guarded by {', '.join(sorted(reached))}."
    findings = [Finding(agent.title, "ok", summary)]
    # What is left are tools and skills, whose absence weakens no guard.
    for gap in agent_gaps(hub, agent, export or Export()):
        findings.append(Finding(agent.title, "note", *_as_obstacle(gap)))
    return findings


def _as_obstacle(gap: Gap) -> Obstacle:
    return Obstacle(gap.cause, f"Run: {gap.command}")


def _hooks_meant_for(hub: HookHub, export: Export | None) -> list[Hook]:
    """An internal hook counts unless the user took it out. A file of another format counts once exported."""
    export = export or Export()
    hooks = []
    for name, hook in hub.active.items():
        if name in hub.observing:  # It guards nothing.
            continue
        if export.includes(name) or (is_internal(name) and name not in export.without):
            hooks.append(hook)
    return hooks


def _needs_gate_entry(hooks: list[Hook]) -> bool:
    return any(handler.event is Event.PRE_TOOL for hook in hooks for handler in hook.guard_handlers)


def _gate_entries(project: Project, agent: ExternalAgent) -> Iterator[_Entry]:
    for path in dict.fromkeys([agent.hooks_path(project.global_project), *agent.project_files_read(project)]):
        command = agent.gate_command(path)
        if command is not None:
            yield _Entry(path, command, agent.export_command(project, path))


def _probe_entries(
    project: Project, agent: ExternalAgent, entries: list[_Entry], guards: list[str]
) -> tuple[set[str], list[Obstacle]]:
    """Return the guards that answer, and the problems. A skipped entry is none while another one works."""
    reached: set[str] = set()
    any_works = False
    skips = []
    failures = []
    for entry in entries:
        obstacles = agent.obstacles(project, entry.path) or _foreign_command(project, agent, entry)
        if obstacles:
            skips += obstacles
            continue
        try:
            reached.update(send_probe(project, agent, entry.command))
            any_works = True
        except ProbeFailed as failure:
            cause = f"{project.display(entry.path)}: {failure}"
            failures.append(Obstacle(cause, failure.fix or f"Fix that, or run: {entry.export_command}"))
    if not any_works:
        return reached, list(dict.fromkeys(skips + failures))
    missing = [name for name in guards if name not in reached]
    if missing:
        cause = f"Its entries do not reach {', '.join(missing)}."
        failures.append(Obstacle(cause, f"Run: superagent ih export --agents {agent.name}"))
    return reached, failures


def _foreign_command(project: Project, agent: ExternalAgent, entry: _Entry) -> list[Obstacle]:
    """A clone can bring any command under our mark, and a check-up must not run it."""
    is_users_own = entry.path == agent.hooks_path(project.global_project)
    if is_users_own or is_portable_command(Target(agent, project), entry.command):
        return []
    if agent.name in session_exports(project) and not is_tracked(entry.path, project):
        return []
    cause = f"{project.display(entry.path)} has an entry that was not exported here, so it was not tried."
    return [Obstacle(cause, f"Run: {entry.export_command}")]


def _no_entry(project: Project, agent: ExternalAgent, guards: list[str]) -> Obstacle:
    return Obstacle(
        f"It finds no entry from this folder, so it runs without {', '.join(guards)}.",
        f"Run: superagent ih export --global --agents {agent.name}",
    )
