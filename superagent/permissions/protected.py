"""The places where a write can change what runs or what is allowed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from superagent.core.project import HOOKS_FOLDER, Project, git_folder
from superagent.permissions.path_patterns import is_within, spelled_path

# A nested hooks folder would make its parent a project of its own, out of reach of these guards.
_AT_ANY_DEPTH = (".git", ".agent", ".agents", ".claude", ".cecli", ".commandcode", HOOKS_FOLDER)
_AT_THE_TOP = ("hooks.json", ".cecli.conf.yml")


def protected_place(path: str, project: Project, more: Iterable[Path]) -> str:
    """The protected file or folder that holds this path; empty when there is none."""
    real = project.resolve(path)
    if place := _place_by_name(real, project):
        return place
    folded = str(real).lower()
    for place in (*_fixed_places(project), *map(os.path.realpath, more)):
        if is_within(folded, place.lower()):
            return place
    return str(real) if _place_by_name(Path(spelled_path(path, project)), project) else ""


def _place_by_name(path: Path, project: Project) -> str:
    inside = is_within(str(path).lower(), str(project.root).lower())
    start = len(project.root.parts) if inside else 0
    for at, name in enumerate(path.parts[start:], start):
        if name.lower() in _AT_ANY_DEPTH or (inside and at == start and name.lower() in _AT_THE_TOP):
            return str(Path(*path.parts[: at + 1]))
    return ""


def _fixed_places(project: Project) -> Iterator[str]:
    """Where the protected names lead, and the symlinks directly inside them, such as a linked hook."""
    places = [project.root / name for name in _AT_ANY_DEPTH + _AT_THE_TOP]
    for place in filter(None, (*places, project.settings_folder, git_folder(project.root))):
        yield os.path.realpath(place)
        with suppress(OSError), os.scandir(place) as entries:
            yield from [os.path.realpath(entry) for entry in entries if entry.is_symlink()]
