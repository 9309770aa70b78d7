"""The places where a write can change what runs or what is allowed."""

import os
from collections.abc import Iterable
from pathlib import Path

from superagent.core.project import HOOKS_FOLDER, Project, git_folder
from superagent.permissions.path_patterns import fold_path, is_within, spelled_path

# A nested hooks folder would make its parent a project of its own, out of reach of these guards.
AT_ANY_DEPTH = (".git", ".agent", ".agents", ".claude", ".cecli", ".commandcode", HOOKS_FOLDER)
_AT_THE_TOP = ("hooks.json", ".cecli.conf.yml", ".mcp.json")
# Where the agents that we export to keep what they run, besides the names above.
_OTHER_AGENTS = (
    ".codex",
    ".gemini",
    ".opencode",
    "opencode.json",
    ".pi",
    ".github/hooks",
    ".github/mcp.json",
)


def protected_place(path: str, project: Project, more: Iterable[Path]) -> str:
    """Return the protected file or folder that holds this path, or "". `more` are protected as well.

    Names are compared folded, since some file systems ignore case and Unicode normalization.
    """
    real = project.resolve(path)
    place = _place_by_name(real, project)
    if place:
        return place

    places = real_places(project, named_places(project)) + [os.path.realpath(extra) for extra in more]
    for place in places:
        if is_within(fold_path(str(real)), fold_path(place)):
            return place

    # The path may lead through a protected name, and out of it again by a symlink.
    if _place_by_name(Path(spelled_path(path, project)), project):
        return str(real)
    return ""


def _place_by_name(path: Path, project: Project) -> str:
    """Return the path up to its first protected name, or "". Names above the project's root do not count."""
    in_project = is_within(fold_path(str(path)), fold_path(str(project.root)))
    top = len(project.root.parts) if in_project else 0
    for index in range(top, len(path.parts)):
        name = fold_path(path.parts[index])
        is_at_the_top = in_project and index == top
        if name in AT_ANY_DEPTH or (is_at_the_top and name in _AT_THE_TOP):
            return str(Path(*path.parts[: index + 1]))
    return ""


def named_places(project: Project) -> list[Path]:
    return [project.root / name for name in (*AT_ANY_DEPTH, *_AT_THE_TOP, *_OTHER_AGENTS)]


def real_places(project: Project, named: Iterable[Path]) -> list[str]:
    """Return where the protected names lead, and the symlinks directly inside them, such as a linked hook."""
    places = [*named, project.settings_folder]
    repository = git_folder(project.root)
    if repository:
        places.append(repository)

    found = []
    for place in places:
        found.append(os.path.realpath(place))
        found.extend(_symlink_targets(place))
    return found


def _symlink_targets(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [os.path.realpath(entry) for entry in entries if entry.is_symlink()]
    except OSError:
        return []
