"""Where the files of other tools stand, and the names that activate them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_text
from superagent.hooks import activation
from superagent.settings import Settings


def home_and_project(project: Project, relative: str) -> Iterator[tuple[str, Path]]:
    """Those of the two that exist. A project that is the home folder has only the first."""
    own, shared = Path.home() / relative, project.root / relative
    if os.path.lexists(own):
        yield f"~/{relative}", own
    if os.path.lexists(shared) and project.root != Path.home().resolve():
        yield relative, shared


def may_mention(path: Path, pattern: str) -> bool:
    """A file that another tool keeps for other things is no hook. One that cannot be read may be."""
    try:
        text = read_text(path).lower()
    except ConfigError:
        return True
    return bool(re.search(pattern, text, re.MULTILINE))


def is_activated(name: str, project: Project) -> bool:
    """An active file is still there when its last hook is taken out."""
    settings = Settings.of(project)
    return name in (
        *(activation.project_names(settings, project.root) or ()),
        *activation.global_names(settings),
    )
