"""`.claude/commands`, in the project and in the user's home."""

from collections.abc import Iterator

from superagent.hooks.formats.claude import commands
from superagent.hooks.formats.places import home_and_project
from superagent.hooks.records import Hook, Source
from superagent.project import Project

NAME = "claude commands"


def discover(project: Project) -> Iterator[Source]:
    for name, folder in home_and_project(project, ".claude/commands"):
        if any(folder.rglob("*.md")):
            yield Source(name, folder, commands)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.markdown import read_commands
    from superagent.hooks.formats.claude.surroundings import read_surroundings

    around = read_surroundings(source, project)
    found = read_commands([source.path], around)
    return Hook(
        source.name,
        commands=found.commands,
        warnings=found.warnings,
        code=found.code,
        watched=(*found.watched, *around.watched),
    )
