"""Links the hooks' skills into another agent's skills folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import GLOBAL_PREFIX, Project
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.changes import Content
from superagent.hooks.definitions import Hook, Skill


def can_link(agent: ExternalAgent, skill: Skill) -> bool:
    """A skill that is hidden from the model goes only to an agent that keeps it hidden."""
    return agent.hides_user_only_skills or not skill.user_only


def unlinked_skills(project: Project, agent: ExternalAgent, hook: Hook) -> list[Skill]:
    """Return the hook's skills that should have a link, but have none."""
    unlinked = []
    for skill in hook.skills:
        targets = [os.path.realpath(project.root / name) for name in _link_names(project, agent, hook, skill)]
        if can_link(agent, skill) and os.path.realpath(skill.path.parent) not in targets:
            unlinked.append(skill)
    return unlinked


def plan_links(
    project: Project, agent: ExternalAgent, hooks: Sequence[Hook], old_links: Sequence[str]
) -> tuple[list[str], dict[Path, Content]]:
    """Return the links that will be ours, and the changes that this takes."""
    targets = _link_targets(project, agent, hooks)
    our_links = [name for name in old_links if (project.root / name).is_symlink()]
    changes: dict[Path, Content] = {project.root / name: None for name in our_links if name not in targets}
    links = []
    for name, target in targets.items():
        path = project.root / name
        if name in our_links:
            links.append(name)
            if path.readlink() != target:
                changes[path] = target
        elif not os.path.lexists(path):
            links.append(name)
            changes[path] = target
        elif os.path.realpath(path) != os.path.realpath(path.parent / target):
            raise SuperagentError(f"{name} exists, and a hook has a skill of that name. Rename one of them.")
    return links, changes


def _link_targets(project: Project, agent: ExternalAgent, hooks: Sequence[Hook]) -> dict[str, Path]:
    folder = os.path.realpath(project.root / agent.places(project).skills_folder)
    targets: dict[str, Path] = {}
    for hook in hooks:
        for skill in hook.skills:
            if not can_link(agent, skill):
                continue
            name, longer_name = _link_names(project, agent, hook, skill)
            if name in targets:
                name = longer_name
            targets[name] = Path(os.path.relpath(skill.path.parent, folder))
    return targets


def _link_names(project: Project, agent: ExternalAgent, hook: Hook, skill: Skill) -> tuple[str, str]:
    """Return the link's usual path, and the one that it gets when another hook's skill has that."""
    folder = agent.places(project).skills_folder
    name = skill.path.parent.name
    return f"{folder}/{name}", f"{folder}/{hook.name.removeprefix(GLOBAL_PREFIX)}-{name}"
