"""`.cecli.conf.yml`, and the same mapping given with `--hooks`."""

import os
from collections.abc import Iterator

from superagent.documents import as_object, read_yaml
from superagent.hooks.fields import Fields
from superagent.hooks.formats import cecli
from superagent.hooks.formats.places import is_activated, may_mention
from superagent.hooks.records import Hook, Source
from superagent.project import Project

NAME = "cecli"
CONFIG = ".cecli.conf.yml"


def discover(project: Project) -> Iterator[Source]:
    path = project.root / CONFIG
    if os.path.lexists(path) and (may_mention(path, "hooks", "system-one") or is_activated(CONFIG, project)):
        yield Source(CONFIG, path, cecli)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.dialects import EVENTS
    from superagent.hooks.formats.cecli.entries import read_hook

    config = Fields(as_object(read_yaml(source.path) or {}, source.path), source.path)
    for key in EVENTS:
        if isinstance(config.values.get(key), list):
            raise config.error(key, 'an event belongs under "hooks". Indent it.')
    return read_hook(source.name, config, project)
