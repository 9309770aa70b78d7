"""`.claude/agents`, in the project and in the user's home."""

import sys
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.formats.places import home_and_project

NAME = "claude agents"

_THIS_FORMAT: Format = sys.modules[__name__]


def discover(project: Project) -> Iterator[Source]:
    for name, folder in home_and_project(project, ".claude/agents"):
        if any(folder.rglob("*.md")):
            yield Source(name, folder, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.agent_files import add_agents
    from superagent.hooks.formats.claude.environment import read_claude_env

    claude_env = read_claude_env(source, project)
    return add_agents([source.path], claude_env, Hook(source.name, watched=claude_env.watched))
