"""`~/.agents/agents.yaml`, over its system layer in `~/.agents/.system/`, and packages of that form."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.formats.places import hook_folders, is_activated, may_mention
from superagent.hooks.skills import read_skills

NAME = "agents.yaml"
HOOK = "~/.agents/agents.yaml"

_THIS_FORMAT: Format = sys.modules[__name__]
_HOOK_WORDS = r"hooks|\bscript\b"


def layers(env: Environment) -> tuple[Path, ...]:
    """Return the user's file, then the system's, then the system's at its older place."""
    return tuple(env.home / folder / NAME for folder in (".agents", ".agents/.system", ".agents-system"))


def is_package(folder: Path) -> bool:
    """Return whether the folder has an agents.yaml with its scripts, and no manifest of ours."""
    if not os.path.lexists(f"{folder}/{NAME}") or os.path.lexists(f"{folder}/hook.json"):
        return False
    return os.path.isdir(f"{folder}/hooks")


def discover(project: Project) -> Iterator[Source]:
    for name, folder in hook_folders(project):
        if is_package(folder):
            yield Source(name, folder, _THIS_FORMAT)
    existing = [path for path in layers(project.env) if os.path.lexists(path)]
    if not existing:
        return
    if any(may_mention(path, _HOOK_WORDS) for path in existing) or is_activated(HOOK, project):
        yield Source(HOOK, existing[0], _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.agents_yaml.merging import read_hook

    if source.name == HOOK:
        return read_hook(source, project, layers(project.env))
    hook = read_hook(source, project, [source.path / NAME])
    skill_set = read_skills(source.path / "skills")
    return replace(
        hook,
        folder=source.path,
        plugin=source.path.name,
        skills=skill_set.skills,
        warnings=(*hook.warnings, *skill_set.warnings),
        watched=(*hook.watched, *skill_set.watched),
    )
