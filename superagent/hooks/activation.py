"""The `activeHooks` lists in the settings file."""

from collections.abc import Iterable
from pathlib import Path

from superagent.core.project import GLOBAL_PREFIX, is_global_hook
from superagent.core.text import JsonObject
from superagent.settings import Settings

KEY = "activeHooks"
EVERY_PROJECT = "*"


def is_home_file(name: str) -> bool:
    """Whether the hook of this name is a file in the user's home, not in the project."""
    return name.startswith("~/")


def project_names(settings: Settings, root: Path) -> list[str] | None:
    """Return the hooks that are activated for a project, or None when it has no list of its own."""
    table = _table(settings, settings.read())
    keys = settings.keys_for(table, root)
    if not keys:
        return None
    names = []
    for key in keys:
        names += _names(settings, table, key)
    return names


def global_names(settings: Settings) -> list[str]:
    """Return the hooks that are activated for every project."""
    table = _table(settings, settings.read())
    # A project's own files never count here, or any clone could run code by taking the name.
    return [name for name in _names(settings, table, EVERY_PROJECT) if is_home_file(name)]


def global_hook_names(settings: Settings) -> list[str]:
    """Return the active global hooks, by the names of their folders."""
    return [name.removeprefix(GLOBAL_PREFIX) for name in global_names(settings) if is_global_hook(name)]


def change(
    settings: Settings, root: Path | None, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> None:
    """Change one project's list, or with no root the list for every project."""
    removed = set(remove)
    with settings.editing() as document:
        table = _table(settings, document)
        document[KEY] = table
        keys = [EVERY_PROJECT]
        if root:
            # Several keys can name one folder, each spelled in its own way.
            keys = settings.keys_for(table, root) or [str(root)]
        for key in keys:
            table[key] = [name for name in _names(settings, table, key) if name not in removed]
        first_key = keys[0]
        table[first_key] = list(dict.fromkeys([*table[first_key], *add]))


def _table(settings: Settings, document: JsonObject) -> JsonObject:
    return settings.checked(document.get(KEY), dict, KEY) or {}


def _names(settings: Settings, table: JsonObject, key: str) -> list[str]:
    names = settings.checked(table.get(key), list, f"{KEY}.{key}") or []
    return [_normalize(name) for name in names]


def _normalize(name: str) -> str:
    """Users also write a hook's name as the path of its folder."""
    path = name.strip().removeprefix("./")
    return path.removeprefix("internal-hooks/").rstrip("/")
