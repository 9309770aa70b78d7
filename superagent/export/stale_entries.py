"""Finds exported entries whose Superagent is gone, as after a version manager has upgraded its Python."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_text
from superagent.export.agents.registry import AGENT_NAMES, find_agent
from superagent.export.record import read_exports
from superagent.export.resident.places import SHELL_CLIENT
from superagent.hooks.formats.claude.settings_files import EXPORT_MARK

# Every agent's hooks file holds our commands as JSON strings, whether it is JSON or JavaScript.
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_CLIENT_ENDING = os.path.join(*SHELL_CLIENT.parts[-3:])


def stale_entry_problems(project: Project, hook_name: str) -> list[str]:
    """Return a problem, with its fix, for each agent whose entries for this hook cannot start."""
    problems = []
    for scope in dict.fromkeys([project, project.global_project]):
        with suppress(ConfigError):  # Export itself reports a damaged record or config.
            for agent_name, export in read_exports(scope).items():
                is_covered = scope.is_global or export.includes(hook_name)
                if agent_name in AGENT_NAMES and is_covered:
                    problems += _problems_of(project, scope, agent_name)
    return problems


def _problems_of(project: Project, scope: Project, agent_name: str) -> list[str]:
    agent = find_agent(agent_name)
    path = agent.hooks_path(scope)
    if not path.is_file():
        return []
    for program in _named_programs(read_text(path)):
        if not os.path.exists(program):
            return [
                f"{agent.title} cannot run it, as its entries start {program}, which is gone. "
                f"Run: {agent.export_command(project, path)}"
            ]
    return []


def _named_programs(text: str) -> Iterator[str]:
    """Yield the files of the installation that the entries name."""
    for literal in _JSON_STRING.findall(text):
        with suppress(ValueError):
            value = json.loads(literal)
            if EXPORT_MARK in value:
                words = takewhile(lambda word: word not in ("--cwd", "ih"), shlex.split(value))
                yield from filter(os.path.isabs, words)
            elif value.endswith(_CLIENT_ENDING):
                yield value
