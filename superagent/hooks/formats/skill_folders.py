"""Skills that belong to no hook: the user's own, and others once they are activated."""

import sys
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.formats.claude.commands import read_commands_hook, with_skill_hooks
from superagent.hooks.formats.places import home_and_project
from superagent.hooks.skills import read_skills, skill_candidates

NAME = "skills"

_THIS_FORMAT: Format = sys.modules[__name__]


def discover(project: Project) -> Iterator[Source]:
    for relative in (".agents/skills", ".claude/skills"):
        for name, folder in home_and_project(project, relative):
            if skill_candidates(folder):
                yield Source(name, folder, _THIS_FORMAT, always_active=name == "~/.agents/skills")


def load(source: Source, project: Project) -> Hook:
    skill_set = read_skills(source.path)
    if source.name.endswith(".claude/skills"):
        return read_commands_hook(source, project, command_paths=[], skill_set=skill_set)
    hook = Hook(source.name, skills=skill_set.skills, warnings=skill_set.warnings, watched=skill_set.watched)
    return with_skill_hooks(hook, source, project)
