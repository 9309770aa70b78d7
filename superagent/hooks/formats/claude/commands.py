"""`.claude/commands`, in the project and in the user's home."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from superagent.core.project import Project
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats.claude import commands
from superagent.hooks.formats.places import home_and_project
from superagent.hooks.skills import SkillSet

NAME = "claude commands"


def discover(project: Project) -> Iterator[Source]:
    for name, folder in home_and_project(project, ".claude/commands"):
        if any(folder.rglob("*.md")):
            yield Source(name, folder, commands)


def load(source: Source, project: Project) -> Hook:
    return read_hook(source, project, [source.path], SkillSet((), (), ()))


def read_hook(source: Source, project: Project, places: Iterable[Path], shelf: SkillSet) -> Hook:
    from superagent.hooks.formats.claude.environment import read_surroundings
    from superagent.hooks.formats.claude.markdown import read_commands

    around = read_surroundings(source, project)
    found = read_commands(places, around, shelf.skills)
    return Hook(
        source.name,
        commands=found.commands,
        skills=shelf.skills,
        warnings=(*shelf.warnings, *found.warnings),
        code=found.code,
        watched=(*shelf.watched, *found.watched, *around.watched),
    )
