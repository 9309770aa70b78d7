"""Works out what one agent's files must become. It changes nothing."""

import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.export.agents.registry import ExternalAgent
from superagent.export.changes import Content
from superagent.export.configs import Wanted, merge_config
from superagent.export.entries import hook_entries, needed_events, server_entry
from superagent.export.record import Export
from superagent.hooks.definitions import Hook, Skill


class Plan(NamedTuple):
    agent: ExternalAgent
    hooks: Sequence[Hook]
    export: Export
    changes: dict[Path, Content]


def plan_export(project: Project, agent: ExternalAgent, hooks: Sequence[Hook], export: Export) -> Plan:
    """With no hooks, the plan is to take all of our part out."""
    events = needed_events(agent, hooks)
    entries = hook_entries(agent, project, events)
    server = server_entry(agent, project, hooks) if any(hook.tools for hook in hooks) else None
    changes: dict[Path, Content] = {}
    originals: dict[str, str] = {}
    for name in dict.fromkeys((agent.hooks_file, agent.servers_file)):
        wanted = Wanted(
            entries if name == agent.hooks_file else {}, server if name == agent.servers_file else None
        )
        path, kept = project.root / name, export.originals.get(name)
        data, original = merge_config(path, wanted, None if kept is None else b64decode(kept))
        if data != (path.read_bytes() if path.exists() else None):
            if any(wanted) and not project.contains(path):
                raise SuperagentError(
                    f"{name} leads outside the project, to {project.resolve(path)}, where entries would "
                    "act on other projects too. Put a copy in the link's place, and try again."
                )
            changes[path] = data
        if original is not None and any(wanted):
            originals[name] = b64encode(original).decode()
    links, link_changes = _plan_links(project, agent, hooks, export.links)
    export = export._replace(events=events, links=links, originals=originals)
    return Plan(agent, hooks, export, changes | link_changes)


def can_link(agent: ExternalAgent, skill: Skill) -> bool:
    return agent.hides_user_only_skills or not skill.user_only


def unlinked_skills(project: Project, agent: ExternalAgent, hook: Hook) -> list[Skill]:
    folder = project.root / agent.skills_folder

    def is_linked(source: Path) -> bool:
        names = (source.name, f"{hook.name}-{source.name}")
        return os.path.realpath(source) in (os.path.realpath(folder / name) for name in names)

    return [each for each in hook.skills if can_link(agent, each) and not is_linked(each.path.parent)]


def _plan_links(
    project: Project, agent: ExternalAgent, hooks: Sequence[Hook], old_links: Sequence[str]
) -> tuple[list[str], dict[Path, Content]]:
    targets = _link_targets(project, agent, hooks)
    ours = [name for name in old_links if (project.root / name).is_symlink()]
    changes: dict[Path, Content] = {project.root / name: None for name in ours if name not in targets}
    links = []
    for name, target in targets.items():
        path = project.root / name
        if name in ours or not os.path.lexists(path):
            links.append(name)
            if name not in ours or path.readlink() != target:
                changes[path] = target
        elif os.path.realpath(path) != os.path.realpath(path.parent / target):
            raise SuperagentError(f"{name} exists, and a hook has a skill of that name. Rename one of them.")
    return links, changes


def _link_targets(project: Project, agent: ExternalAgent, hooks: Sequence[Hook]) -> dict[str, Path]:
    folder = os.path.realpath(project.root / agent.skills_folder)
    targets: dict[str, Path] = {}
    for hook in hooks:
        for source in (skill.path.parent for skill in hook.skills if can_link(agent, skill)):
            name = f"{agent.skills_folder}/{source.name}"
            if name in targets:
                name = f"{agent.skills_folder}/{hook.name}-{source.name}"
            targets[name] = Path(os.path.relpath(source, folder))
    return targets
