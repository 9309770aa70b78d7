"""`.cecli.conf.yml`, and the same mapping given with `--hooks`."""

import os
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.documents import as_object, read_yaml
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats import cecli
from superagent.hooks.formats.places import is_activated, may_mention

NAME = "cecli"
CONFIG = ".cecli.conf.yml"

_OUR_WORDS = r"hooks|system-one|(pre|post).?tool|(on|end).?message|^\s*(start|end):"


def discover(project: Project) -> Iterator[Source]:
    path = project.root / CONFIG
    if os.path.lexists(path) and (may_mention(path, _OUR_WORDS) or is_activated(CONFIG, project)):
        yield Source(CONFIG, path, cecli)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.handlers import read_hook

    config = Fields(as_object(read_yaml(source.path) or {}, source.path), source.path)
    return read_hook(source.name, config, project)
