"""`~/.agents/agents.yaml`, over its system layer in `~/.agents-system/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from superagent.core.project import Project
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats import agents_yaml
from superagent.hooks.formats.places import is_activated, may_mention

NAME = "agents.yaml"
HOOK = "~/.agents/agents.yaml"


def layers() -> tuple[Path, Path]:
    """The user's file, then the system's."""
    return Path.home() / ".agents" / NAME, Path.home() / ".agents-system" / NAME


def discover(project: Project) -> Iterator[Source]:
    present = [path for path in layers() if os.path.lexists(path)]
    if present and (
        any(may_mention(path, r"hooks|\bscript\b") for path in present) or is_activated(HOOK, project)
    ):
        yield Source(HOOK, present[0], agents_yaml)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.agents_yaml.merging import read_hook

    return read_hook(source, project, layers())
