"""Finds the hooks that count as exported, but that an agent's files do not reach yet."""

import shlex
from typing import NamedTuple

from superagent.core.errors import ConfigError
from superagent.core.project import Project, is_global_hook
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.agents.registry import AGENT_NAMES, find_agent
from superagent.export.record import (
    Export,
    exported_names,
    exported_parts,
    exports_in_force,
    is_internal,
    read_exports,
)
from superagent.hooks.definitions import Hook
from superagent.hooks.hub import HookHub


class Gap(NamedTuple):
    """An exported hook for which one agent's files are out of date."""

    hook: str
    part: str  # The hook's name, or that of an entry in agents.yaml.
    agent: str
    cause: str
    command: str  # It brings the files up to date.

    @property
    def text(self) -> str:
        return f"{self.cause} Run: {self.command}"


def export_gaps(hub: HookHub) -> list[Gap]:
    """Return the gaps of all agents."""
    gaps = []
    try:
        for name, export in exports_in_force(hub.project).items():
            if name in AGENT_NAMES:
                gaps += agent_gaps(hub, find_agent(name), export)
    except ConfigError:  # Export itself reports a damaged record.
        return []
    return gaps


def agent_gaps(hub: HookHub, agent: ExternalAgent, export: Export, *, events_only: bool = False) -> list[Gap]:
    """Return the gaps of one agent. With `events_only`, none of its files is read."""
    if not export.events:
        return []
    gaps = []
    for name in exported_names(hub, export):
        if name not in hub.active:
            continue
        for part in exported_parts(hub.active[name], export):
            missing = _missing_events(agent, export, part)
            state = "is not in force" if missing else "is incomplete"
            if not events_only and name not in hub.observing:
                missing += _missing_tools_and_skills(hub.project, agent, part)
            if missing:
                command = _update_command(hub.project, agent, export, name, part)
                cause = (
                    f'Hook "{part.name}" {state} in {agent.title}, whose entries are missing or '
                    f"out of date for {', '.join(missing)}."
                )
                gaps.append(Gap(hook=name, part=part.name, agent=agent.name, cause=cause, command=command))
    return gaps


def _missing_events(agent: ExternalAgent, export: Export, hook: Hook) -> list[str]:
    missing = []
    for event, must_fail_closed in agent.needed_events([hook]).items():
        if event not in export.events or (must_fail_closed and not export.events[event]):
            missing.append(event)
    return missing


def _missing_tools_and_skills(project: Project, agent: ExternalAgent, hook: Hook) -> list[str]:
    if not hook.tools and not hook.skills:
        return []
    # `ih fire` asks only about events, and is spared these imports.
    from superagent.export.configs.merging import has_our_server
    from superagent.export.skill_links import unlinked_skills

    scopes = (project, project.global_project)
    missing = []
    if hook.tools and not any(has_our_server(scope, agent) for scope in scopes):
        missing.append("its tools")
    if all(unlinked_skills(scope, agent, hook) for scope in scopes):
        missing.append("its skills")
    return missing


def _update_command(project: Project, agent: ExternalAgent, export: Export, name: str, part: Hook) -> str:
    if is_global_hook(project.full_name(name)) and agent.name in read_exports(project.global_project):
        return f"superagent ih export --global --agents {agent.name}"
    if is_internal(name) and export.only is None and not export.without:
        return f"superagent ih export --agents {agent.name}"
    # `ih export` would widen a choice that was made by name.
    return f"superagent hooks add --names {shlex.quote(part.name)} --agents {agent.name}"
