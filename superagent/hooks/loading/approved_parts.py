"""Remembers which new parts of each hook the user has accepted by activating it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from superagent.core.project import GLOBAL_PREFIX, Project, main_checkout
from superagent.documents import DocumentError
from superagent.hooks.activation import is_home_file
from superagent.hooks.definitions import Hook
from superagent.hooks.new_parts import only_approved
from superagent.system.storage import editing_state, read_state

VERSION = 1


def as_approved(hook: Hook, project: Project) -> Hook:
    """Return the hook with only the parts that may be used. Raises ConfigError for a damaged file."""
    if not hook.new_parts:
        return hook
    path = _path(project)
    kinds = _table(read_state(path, VERSION), path).get(_key(hook.name, project), [])
    hook = only_approved(hook, kinds)
    return replace(hook, watched=(*hook.watched, path))


def store_approvals(project: Project, kinds_by_hook: Mapping[str, Collection[str]]) -> None:
    """Replace what is approved of these hooks."""
    path = _path(project)
    if not any(kinds_by_hook.values()) and not path.exists():
        return
    with editing_state(path, VERSION) as state:
        table = _table(state, path)
        for name, kinds in kinds_by_hook.items():
            if kinds:
                table[_key(name, project)] = sorted(kinds)
            else:
                table.pop(_key(name, project), None)
        state["hooks"] = table


def _path(project: Project) -> Path:
    return project.settings_folder / "approved-parts.json"


def _key(name: str, project: Project) -> str:
    """An approval reaches as far as an activation can: to every project, or to every worktree."""
    if is_home_file(name):
        return name
    if project.is_global:
        return GLOBAL_PREFIX + name
    root = main_checkout(project.root) or project.root
    return f"{root}/{name}"


def _table(state: Mapping[str, object], path: Path) -> dict[str, list[str]]:
    table = state.get("hooks", {})
    if not isinstance(table, dict) or not all(isinstance(kinds, list) for kinds in table.values()):
        raise DocumentError(path, "it is damaged. Delete it, and activate your plugins again.")
    return table
