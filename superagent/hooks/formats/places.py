"""Finds the files of other tools, and the names that activate them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import GLOBAL_PREFIX, Project
from superagent.documents import read_text
from superagent.hooks import activation
from superagent.hooks.skills import subfolders
from superagent.settings import Settings


def is_home_project(project: Project) -> bool:
    """Return whether the project's root is the user's home folder."""
    return project.root == project.env.home.resolve()


def home_and_project(project: Project, relative: str) -> Iterator[tuple[str, Path]]:
    """Yield the name and path of `relative` in the home folder and in the project, where it exists."""
    in_home = project.env.home / relative
    if os.path.lexists(in_home):
        yield f"~/{relative}", in_home
    in_project = project.root / relative
    if os.path.lexists(in_project) and not is_home_project(project):
        yield relative, in_project


def hook_folders(project: Project) -> Iterator[tuple[str, Path]]:
    """Yield the name and path of each folder that may be a hook: the project's, then the global ones."""
    for folder in subfolders(project.hooks_folder):
        yield folder.name, folder
    if not project.is_global:
        for folder in subfolders(project.global_project.hooks_folder):
            yield GLOBAL_PREFIX + folder.name, folder


def may_mention(path: Path, pattern: str) -> bool:
    """Return whether the file's lower-cased text matches the pattern, or cannot be read.

    A file that another tool keeps only for its other settings is not a hook.
    """
    try:
        text = read_text(path).lower()
    except ConfigError:
        return True
    return bool(re.search(pattern, text, re.MULTILINE))


def is_activated(name: str, project: Project) -> bool:
    """Return whether the settings activate this name. Such a file stays listed after its last hook goes."""
    return name in activated_names(project)


def activated_names(project: Project) -> list[str]:
    settings = Settings.of(project)
    project_names = activation.project_names(settings, project.root) or ()
    global_names = activation.global_names(settings)
    observed = activation.observed_names(settings, project.root) + activation.observed_names(settings, None)
    return [*project_names, *global_names, *observed]


def is_empty_folder(path: Path) -> bool:
    """While a sandbox runs, such a folder stands in for each protected file that does not exist."""
    return os.path.isdir(path) and not os.listdir(path)
