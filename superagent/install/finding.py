"""Finds what `ih add` can install from a source: hooks, plugins, a marketplace's entries and skills."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import HOOKS_FOLDER
from superagent.core.text import JsonObject
from superagent.hooks.formats import agents_yaml, native
from superagent.hooks.formats.claude.plugin_layout import (
    HOOKS_FILE,
    MANIFEST,
    MARKETPLACE,
    ONLY_LISTED,
    SKILL_FILE,
)
from superagent.install.marketplace import Listed, read_marketplace
from superagent.install.origins import Origin

WHERE_SOUGHT = (
    f"A hook.json or a plugin is sought at the top, one level down, and under {HOOKS_FOLDER}/, hooks/ "
    f"or plugins/. A {SKILL_FILE} may be at any depth."
)

_HOOK_MARKERS = (native.MANIFEST, MANIFEST, HOOKS_FILE)
# Where a source may keep its hooks. Of two hooks with one name, the earlier folder's wins.
_SEARCH_FOLDERS = (HOOKS_FOLDER, "hooks", "plugins", ".")
_HIDDEN_WITH_SKILLS = (".claude", ".agents", ".curated", ".experimental")
# The path of a plugin whose manifest is its entry in the marketplace.
_ENTRY_PREFIX = f"{MARKETPLACE}#"


class Candidate(NamedTuple):
    path: str
    by_default: bool = True  # Otherwise only `--names` picks it.
    origin: Origin | None = None  # Set when a marketplace lists it in another repository.


class Located(NamedTuple):
    folder: Path
    manifest: JsonObject | None = None  # What must be written for the folder to load as a plugin.
    parts: tuple[str, ...] = ()  # If set, only these subfolders belong to it.


def is_hook(folder: Path) -> bool:
    return any(os.path.isfile(folder / marker) for marker in _HOOK_MARKERS)


def _loads_as_it_is(folder: Path) -> bool:
    return is_hook(folder) or os.path.isfile(folder / SKILL_FILE) or agents_yaml.is_package(folder)


def find_hooks(folder: Path, source_name: str) -> dict[str, str]:
    """Map each hook's name to its path in the folder. A hook at the top is named after its source."""
    if is_hook(folder):
        return {_hook_name(source_name): ""}
    paths: dict[str, str] = {}
    for parent in _SEARCH_FOLDERS:
        for child in folder.glob(f"{parent}/[!.]*"):
            if is_hook(child):
                paths.setdefault(child.name, str(child.relative_to(folder)))
    if not paths and _loads_as_it_is(folder):
        return {_hook_name(source_name): ""}
    return dict(sorted(paths.items()))


def find_skills(folder: Path) -> dict[str, str]:
    """Map each skill's name to its folder. Repositories keep copies for other agents, so the highest wins."""
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if _may_hold_skills(name)]
        if SKILL_FILE in names and parent != str(folder):
            found.append(Path(parent).relative_to(folder))
    found.sort(key=lambda path: (path.parts[0].startswith("."), len(path.parts), path))
    skills: dict[str, str] = {}
    for path in found:
        skills.setdefault(_hook_name(path.name), str(path))
    return skills


def _may_hold_skills(name: str) -> bool:
    if name.startswith("."):
        return name in _HIDDEN_WITH_SKILLS
    return name != "node_modules"


def find_candidates(folder: Path, source_name: str, origin: Origin) -> dict[str, Candidate]:
    """Return all that the source offers, by name. The default is the first kind that it has."""
    candidates = {name: Candidate(path) for name, path in find_hooks(folder, source_name).items()}
    has_hooks = bool(candidates)
    for listed in read_marketplace(folder, origin):
        candidate = _marketplace_candidate(listed, folder)
        if candidate:
            is_default = not has_hooks and listed.origin is None
            candidates.setdefault(_hook_name(listed.name), candidate._replace(by_default=is_default))

    skills = find_skills(folder)
    if skills and not is_hook(folder):
        has_default = any(candidate.by_default for candidate in candidates.values())
        candidates.setdefault(_hook_name(source_name), Candidate("", by_default=not has_default))
    for name, path in skills.items():
        candidates.setdefault(name, Candidate(path, by_default=False))
    return candidates


def _marketplace_candidate(listed: Listed, folder: Path) -> Candidate | None:
    if listed.origin:
        return Candidate(listed.path, origin=listed.origin)
    if not os.path.isdir(folder / listed.path):
        return None
    if is_hook(folder / listed.path):
        return Candidate(listed.path)
    return Candidate(_ENTRY_PREFIX + listed.name)


def locate(folder: Path, path: str, source: str) -> Located:
    """Return the files that a lock entry's path stands for."""
    located = _locate(folder, path, source)
    if located is None or not located.folder.resolve().is_relative_to(folder.resolve()):
        raise SuperagentError(f'{source} holds no hook at "{path or "."}".')
    return located._replace(folder=located.folder.resolve())


def _locate(folder: Path, path: str, source: str) -> Located | None:
    if path.startswith(_ENTRY_PREFIX):
        for listed in read_marketplace(folder, Origin(source)):
            if _ENTRY_PREFIX + listed.name == path and listed.origin is None:
                return Located(folder / listed.path, listed.manifest)
        return None
    folder = folder / path
    if _loads_as_it_is(folder):
        return Located(folder)
    # The rest of such a repository, with its packages and MCP servers, is for those who work on it.
    skills = sorted(find_skills(folder).values())
    parts = [*(part for part in ("commands", "agents") if os.path.isdir(folder / part)), *skills]
    if parts:
        return Located(folder, {"skills": [f"./{each}" for each in skills], ONLY_LISTED: True}, tuple(parts))
    return None


def _hook_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text).strip("-_") or "hook"
