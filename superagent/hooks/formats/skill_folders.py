"""Skills that belong to no hook: the user's own, and others once they are activated."""

from collections.abc import Iterator

from superagent.core.project import Project
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats import skill_folders
from superagent.hooks.formats.claude import commands
from superagent.hooks.formats.places import home_and_project
from superagent.hooks.skills import read_skills, skill_candidates

NAME = "skills"


def discover(project: Project) -> Iterator[Source]:
    for relative in (".agents/skills", ".claude/skills"):
        for name, folder in home_and_project(project, relative):
            if skill_candidates(folder):
                yield Source(name, folder, skill_folders, always_active=name == "~/.agents/skills")


def load(source: Source, project: Project) -> Hook:
    shelf = read_skills(source.path)
    if source.name.endswith(".claude/skills"):
        return commands.read_hook(source, project, [], shelf)
    return Hook(source.name, skills=shelf.skills, warnings=shelf.warnings, watched=shelf.watched)
