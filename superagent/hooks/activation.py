"""The `activeHooks` lists in the settings file."""

from collections.abc import Iterable
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.settings import Settings

KEY = "activeHooks"
EVERY_PROJECT = "*"


def is_home_file(name: str) -> bool:
    return name.startswith("~/")


def project_names(settings: Settings, root: Path) -> list[str] | None:
    """None when the project has no key of its own."""
    table = _table(settings, settings.read())
    keys = settings.keys_for(table, root)
    return [name for key in keys for name in _names(settings, table, key)] if keys else None


def global_names(settings: Settings) -> list[str]:
    """A project's own files never count here, or any clone could run code by taking the name."""
    return list(filter(is_home_file, _names(settings, _table(settings, settings.read()), EVERY_PROJECT)))


def change(
    settings: Settings, root: Path | None, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> None:
    """Change one project's list, or with no root the list for every project."""
    removed = set(remove)
    with settings.editing() as document:
        table = document[KEY] = _table(settings, document)
        keys = (settings.keys_for(table, root) or [str(root)]) if root else [EVERY_PROJECT]
        for key in keys:
            table[key] = [name for name in _names(settings, table, key) if name not in removed]
        table[keys[0]] = list(dict.fromkeys([*table[keys[0]], *add]))


def _table(settings: Settings, document: JsonObject) -> JsonObject:
    return settings.checked(document.get(KEY), dict, KEY) or {}


def _names(settings: Settings, table: JsonObject, key: str) -> list[str]:
    names = settings.checked(table.get(key), list, f"{KEY}.{key}") or []
    return [name.strip().removeprefix("./").removeprefix("internal-hooks/").rstrip("/") for name in names]
