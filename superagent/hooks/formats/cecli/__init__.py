"""`.cecli.conf.yml`, and the same mapping given with `--hooks`."""

import os
from collections.abc import Iterator
from pathlib import Path

from superagent.documents import as_object, read_text, read_yaml
from superagent.errors import ConfigError
from superagent.hooks.fields import Fields
from superagent.hooks.formats import cecli
from superagent.hooks.records import Hook, Source
from superagent.project import Project

NAME = "cecli"
CONFIG = ".cecli.conf.yml"


def discover(project: Project) -> Iterator[Source]:
    path = project.root / CONFIG
    if os.path.lexists(path) and _may_concern_us(path):
        yield Source(CONFIG, path, cecli)


def _may_concern_us(path: Path) -> bool:
    try:
        text = read_text(path)
    except ConfigError:
        return True
    return "hooks" in text or "system-one" in text


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.entries import read_hook

    config = Fields(as_object(read_yaml(source.path) or {}, source.path), source.path)
    return read_hook(source.name, config, project)
