"""`~/.agents/agents.yaml`, over its system layer in `~/.agents-system/`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.formats.places import is_activated, may_mention

NAME = "agents.yaml"
HOOK = "~/.agents/agents.yaml"

_THIS_FORMAT: Format = sys.modules[__name__]
_HOOK_WORDS = r"hooks|\bscript\b"


def layers(env: Environment) -> tuple[Path, Path]:
    """Return the user's file, then the system's."""
    home = env.home
    return home / ".agents" / NAME, home / ".agents-system" / NAME


def discover(project: Project) -> Iterator[Source]:
    existing = [path for path in layers(project.env) if os.path.lexists(path)]
    if not existing:
        return
    if any(may_mention(path, _HOOK_WORDS) for path in existing) or is_activated(HOOK, project):
        yield Source(HOOK, existing[0], _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.agents_yaml.merging import read_hook

    return read_hook(source, project, layers(project.env))
