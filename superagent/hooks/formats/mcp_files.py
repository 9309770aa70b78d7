"""A project's `.mcp.json`, and the user's `~/.superagent-r/mcp.json`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.places import is_activated

NAME = "mcp"
PROJECT_FILE = ".mcp.json"
USER_FILE = "~/.superagent-r/mcp.json"

_THIS_FORMAT: Format = sys.modules[__name__]


def discover(project: Project) -> Iterator[Source]:
    user_path = project.settings_folder / "mcp.json"
    if os.path.lexists(user_path):
        yield Source(USER_FILE, user_path, _THIS_FORMAT, always_active=True)
    path = project.root / PROJECT_FILE
    if os.path.lexists(path) and (_may_have_servers(path) or is_activated(PROJECT_FILE, project)):
        yield Source(PROJECT_FILE, path, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.environment import read_claude_env
    from superagent.hooks.formats.mcp_entries import ServerReader

    claude_env = read_claude_env(source, project)
    reader = ServerReader(claude_env.program)
    reader.read_file(source.path)
    return reader.add_to(Hook(source.name, configs=claude_env.configs, watched=claude_env.watched))


def _may_have_servers(path: Path) -> bool:
    """A file that holds only the entry which `ih export` wrote is no hook."""
    from superagent.hooks.formats.mcp_entries import is_own_server, server_table

    try:
        table = server_table(Fields(read_json_object(path), path))
    except ConfigError:
        return True  # Loading it reports the error.
    return not all(is_own_server(entry) for entry in table.values.values())
