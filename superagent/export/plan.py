"""Works out what one agent's files must become. It changes nothing."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import EventEntry, ExternalAgent
from superagent.export.changes import Content
from superagent.export.configs.common import Merged, OurEntries
from superagent.export.configs.merging import has_our_server, merge_config, replace_own_file
from superagent.export.entries import Target, event_entries, hook_groups, plugin_host, server_entry
from superagent.export.git_status import is_tracked
from superagent.export.record import Export, read_exports
from superagent.export.skill_links import plan_links
from superagent.hooks.definitions import Hook


class Plan(NamedTuple):
    """The changes for one agent, and the record to store once they are made."""

    agent: ExternalAgent
    hooks: Sequence[Hook]
    export: Export
    changes: dict[Path, Content]
    tracked: Sequence[str] = ()  # Its files that git tracks, whose entries name no path.


def plan_export(project: Project, agent: ExternalAgent, hooks: Sequence[Hook], export: Export) -> Plan:
    """Plan the export of these hooks. With nothing to export, the plan is to take all of our part out."""
    events = agent.needed_events(hooks)
    has_tools = any(hook.tools for hook in hooks)
    if project.is_global and export.only is None:
        events = agent.every_event()
        has_tools = True
    places = agent.places(project)
    changes: dict[Path, Content] = {}
    originals: dict[str, str] = {}
    tracked = []
    for name in dict.fromkeys((places.hooks_file, places.servers_file)):
        path = project.root / name
        _refuse_global_file(project, agent, name)
        target = Target(agent, project, portable=bool(events) and is_tracked(path, project))
        entries = event_entries(target, events) if name == places.hooks_file else {}
        server = server_entry(target, hooks) if has_tools and name == places.servers_file else None
        merged = _merge(target, name, entries, server, export)
        has_our_part = bool(entries or server)
        current = path.read_bytes() if path.exists() else None
        if merged.data != current:
            if has_our_part:
                _refuse_link_to_outside(project, name)
            changes[path] = merged.data
        if merged.original is not None and has_our_part:
            originals[name] = b64encode(merged.original).decode()
        if has_our_part and target.portable:
            tracked.append(name)
    links, link_changes = plan_links(project, agent, hooks, export.links)
    return Plan(
        agent=agent,
        hooks=hooks,
        export=export._replace(events=events, links=links, originals=originals),
        changes=changes | link_changes,
        tracked=tracked,
    )


def created_files(
    project: Project, agent: ExternalAgent, export: Export, changes: Mapping[Path, Content]
) -> set[str]:
    """Return the files and links that exist only because of this export, once the changes are made."""
    if not export.events:
        return set()
    places = agent.places(project)
    created = set(export.links)
    for name in (places.hooks_file, places.servers_file):
        path = project.root / name
        will_exist = changes[path] is not None if path in changes else path.exists()
        is_ours = name == places.hooks_file or path in changes or has_our_server(project, agent)
        if will_exist and is_ours and name not in export.originals:
            created.add(name)
    return created


def _merge(
    target: Target,
    name: str,
    entries: Mapping[str, EventEntry],
    server: JsonObject | None,
    export: Export,
) -> Merged:
    agent, project, _ = target
    path = project.root / name
    if agent.owns_hooks_file and name == agent.places(project).hooks_file:
        text = agent.own_file(entries, server, plugin_host(target)) if entries else None
        return replace_own_file(path, text)
    ours = OurEntries(hooks=hook_groups(agent, entries), server=server)
    return merge_config(path, ours, _stored_original(export, name))


def _stored_original(export: Export, name: str) -> bytes | None:
    encoded = export.originals.get(name)
    if encoded is None:
        return None
    return b64decode(encoded)


def _refuse_link_to_outside(project: Project, name: str) -> None:
    path = project.root / name
    if not project.is_global and not project.contains(path):
        raise SuperagentError(
            f"{name} leads outside the project, to {project.resolve(path)}, where entries would "
            "act on other projects too. Put a copy in the link's place, and try again."
        )


def _refuse_global_file(project: Project, agent: ExternalAgent, name: str) -> None:
    """When the project is the home folder, its config is the one that guards every other project."""
    global_project = project.global_project
    if project.is_global or project.root / name != agent.hooks_path(global_project):
        return
    if agent.name in read_exports(global_project):
        raise SuperagentError(f"{name} holds the global export, which covers this folder too. Add --global.")
