"""The settings file's lists of hooks: `activeHooks`, and those that only observe.

An observing hook is not in `activeHooks`, so a release that cannot observe never applies its replies.
"""

from collections.abc import Iterable
from pathlib import Path

from superagent.core.project import GLOBAL_PREFIX, is_global_hook
from superagent.core.text import JsonObject
from superagent.settings import SECTION, VERSION, Settings

KEY = "activeHooks"
OBSERVED_KEY = "observedHooks"  # In our own section.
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


def observed_names(settings: Settings, root: Path | None) -> list[str]:
    """Return the hooks that are set to observe in a project, or with no root in every project."""
    table = settings.get(OBSERVED_KEY, dict)
    if not table:
        return []
    names = []
    for key in _keys(settings, table, root):
        names += _names(settings, table, key, f"{SECTION}.{OBSERVED_KEY}")
    return [name for name in names if root or is_home_file(name)]


def is_listed_anywhere(settings: Settings, name: str) -> bool:
    """Return whether any project enforces or observes the hook of this name."""
    tables = (_table(settings, settings.read()), settings.get(OBSERVED_KEY, dict) or {})
    return any(name in _names(settings, table, key) for table in tables for key in table)


def change(
    settings: Settings,
    root: Path | None,
    add: Iterable[str] = (),
    remove: Iterable[str] = (),
    observe: Iterable[str] = (),
) -> None:
    """Change one project's lists, or with no root those for every project. A name ends up in one at most."""
    added = list(add)
    observed = list(observe)
    removed = set(remove)
    with settings.editing() as document:
        table = _table(settings, document)
        document[KEY] = table
        _change_list(settings, table, root, add=added, remove=removed.union(observed))

        stored = document.get(SECTION, {}).get(OBSERVED_KEY)
        table = settings.checked(stored, dict, f"{SECTION}.{OBSERVED_KEY}") or {}
        if table or observed:
            _change_list(settings, table, root, add=observed, remove=removed.union(added))
            section = document.setdefault(SECTION, {"version": VERSION})
            section[OBSERVED_KEY] = {key: names for key, names in table.items() if names}


def _change_list(
    settings: Settings, table: JsonObject, root: Path | None, *, add: list[str], remove: set[str]
) -> None:
    keys = _keys(settings, table, root)
    for key in keys:
        table[key] = [name for name in _names(settings, table, key) if name not in remove]
    first_key = keys[0]
    table[first_key] = list(dict.fromkeys([*table[first_key], *add]))


def _keys(settings: Settings, table: JsonObject, root: Path | None) -> list[str]:
    if root is None:
        return [EVERY_PROJECT]
    # Several keys can name one folder, each spelled in its own way.
    return settings.keys_for(table, root) or [str(root)]


def _table(settings: Settings, document: JsonObject) -> JsonObject:
    return settings.checked(document.get(KEY), dict, KEY) or {}


def _names(settings: Settings, table: JsonObject, key: str, table_name: str = KEY) -> list[str]:
    names = settings.checked(table.get(key), list, f"{table_name}.{key}") or []
    return [_normalize(name) for name in names]


def _normalize(name: str) -> str:
    """Users also write a hook's name as the path of its folder."""
    path = name.strip().removeprefix("./")
    return path.removeprefix("internal-hooks/").rstrip("/")
