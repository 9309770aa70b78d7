"""Exports locked hooks to the agents that hooks.lock names for them, where those are installed."""

from collections.abc import Mapping

from superagent.export.agents.registry import AGENT_NAMES, find_agent
from superagent.export.exporting import export_hooks
from superagent.export.outdated import agent_gaps
from superagent.export.record import exports_in_force
from superagent.hooks.hub import HookHub
from superagent.hooks.loading.lock_file import LockEntry


def export_locked_hooks(hub: HookHub, entries: Mapping[str, LockEntry]) -> list[str]:
    """Export what is not exported yet, and return a report for each agent whose files changed."""
    names_by_agent: dict[str, list[str]] = {}
    for name, entry in entries.items():
        for agent_name in entry.agents:
            # A teammate's newer release may know more agents.
            if agent_name in AGENT_NAMES and name in hub.active:
                names_by_agent.setdefault(agent_name, []).append(name)

    reports = []
    for agent_name, names in sorted(names_by_agent.items()):
        if find_agent(agent_name).is_installed(hub.project.env) and not _is_exported(hub, agent_name, names):
            reports.append(export_hooks(hub, [agent_name], names))
    return reports


def _is_exported(hub: HookHub, agent_name: str, names: list[str]) -> bool:
    export = exports_in_force(hub.project).get(agent_name)
    if export is None or not all(export.includes(name) for name in names):
        return False
    gaps = agent_gaps(hub, find_agent(agent_name), export)
    return not any(gap.hook in names for gap in gaps)
