"""`.cecli.conf.yml`, and the same mapping given with `--hooks`."""

import os
import sys
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.documents import as_object, read_yaml
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.places import is_activated, may_mention

NAME = "cecli"
CONFIG = ".cecli.conf.yml"

_THIS_FORMAT: Format = sys.modules[__name__]
# The two keys that we read, and the events' names in case they are misplaced.
_HOOK_WORDS = r"hooks|system-one|(pre|post).?tool|(on|end).?message|^\s*(start|end):"


def discover(project: Project) -> Iterator[Source]:
    path = project.root / CONFIG
    if not os.path.lexists(path):
        return
    if may_mention(path, _HOOK_WORDS) or is_activated(CONFIG, project):
        yield Source(CONFIG, path, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.cecli.handlers import read_hook

    values = as_object(read_yaml(source.path) or {}, source.path)
    return read_hook(source.name, Fields(values, source.path), project)
