"""Skills that belong to no hook: the user's own, and a project's once they are activated."""

from collections.abc import Iterator
from pathlib import Path

from superagent.hooks.formats import skill_folders
from superagent.hooks.records import Hook, Source
from superagent.hooks.skills import read_skills, subfolders
from superagent.project import Project

NAME = "skills"


def discover(project: Project) -> Iterator[Source]:
    own = Path.home() / ".agents/skills"
    if subfolders(own):
        yield Source("~/.agents/skills", own, skill_folders, always_active=True)
    for name in (".agents/skills", ".claude/skills"):
        if project.root / name != own and subfolders(project.root / name):
            yield Source(name, project.root / name, skill_folders)


def load(source: Source, project: Project) -> Hook:
    shelf = read_skills(source.path)
    return Hook(source.name, skills=shelf.skills, warnings=shelf.warnings, watched=shelf.watched)
