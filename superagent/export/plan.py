"""Works out what one agent's files must become. It changes nothing."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.changes import Content
from superagent.export.configs.common import OurEntries
from superagent.export.configs.merging import merge_config
from superagent.export.entries import hook_entries, server_entry
from superagent.export.record import Export
from superagent.export.skill_links import plan_links
from superagent.hooks.definitions import Hook


class Plan(NamedTuple):
    """The changes for one agent, and the record to store once they are made."""

    agent: ExternalAgent
    hooks: Sequence[Hook]
    export: Export
    changes: dict[Path, Content]


def plan_export(project: Project, agent: ExternalAgent, hooks: Sequence[Hook], export: Export) -> Plan:
    """Plan the export of these hooks. With no hooks, the plan is to take all of our part out."""
    events = agent.needed_events(hooks)
    changes: dict[Path, Content] = {}
    originals: dict[str, str] = {}
    for name, ours in _entries_by_file(project, agent, hooks, events).items():
        path = project.root / name
        merged = merge_config(path, ours, _stored_original(export, name))
        current = path.read_bytes() if path.exists() else None
        if merged.data != current:
            if not ours.is_empty:
                _refuse_link_to_outside(project, name)
            changes[path] = merged.data
        if merged.original is not None and not ours.is_empty:
            originals[name] = b64encode(merged.original).decode()
    links, link_changes = plan_links(project, agent, hooks, export.links)
    return Plan(
        agent=agent,
        hooks=hooks,
        export=export._replace(events=events, links=links, originals=originals),
        changes=changes | link_changes,
    )


def _entries_by_file(
    project: Project, agent: ExternalAgent, hooks: Sequence[Hook], events: Mapping[str, bool]
) -> dict[str, OurEntries]:
    groups = hook_entries(agent, project, events)
    server = None
    if any(hook.tools for hook in hooks):
        server = server_entry(agent, project, hooks)
    if agent.hooks_file == agent.servers_file:
        return {agent.hooks_file: OurEntries(hooks=groups, server=server)}
    return {
        agent.hooks_file: OurEntries(hooks=groups, server=None),
        agent.servers_file: OurEntries(hooks={}, server=server),
    }


def _stored_original(export: Export, name: str) -> bytes | None:
    encoded = export.originals.get(name)
    if encoded is None:
        return None
    return b64decode(encoded)


def _refuse_link_to_outside(project: Project, name: str) -> None:
    path = project.root / name
    if not project.contains(path):
        raise SuperagentError(
            f"{name} leads outside the project, to {project.resolve(path)}, where entries would "
            "act on other projects too. Put a copy in the link's place, and try again."
        )
