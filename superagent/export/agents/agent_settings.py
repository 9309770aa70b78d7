"""Reads single settings from other agents' config files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from superagent.core.errors import SuperagentError
from superagent.documents import read_json_object, read_text
from superagent.hooks.formats.claude.settings_files import is_exported


class FoundEntry(NamedTuple):
    entry: dict[str, Any]
    group_index: int
    entry_index: int


def read_setting(path: Path, dotted_key: str = "") -> Any:
    """Return a setting of a JSON or TOML file, or all with no key. None if it cannot be had."""
    import tomllib  # `ih fire` reads no setting.

    try:
        value: Any = tomllib.loads(read_text(path)) if path.suffix == ".toml" else read_json_object(path)
        for key in filter(None, dotted_key.split(".")):
            value = value[key]
    except (SuperagentError, OSError, ValueError, LookupError, TypeError):
        return None
    return value


def read_table(path: Path, dotted_key: str = "") -> dict[str, Any]:
    """Return a setting that is a table, or else an empty one."""
    value = read_setting(path, dotted_key)
    if isinstance(value, dict):
        return value
    return {}


def read_list(path: Path, dotted_key: str) -> list[Any]:
    """Return a setting that is a list, or else an empty one."""
    value = read_setting(path, dotted_key)
    if isinstance(value, list):
        return value
    return []


def exported_entries(path: Path, event_name: str) -> Iterator[FoundEntry]:
    """Yield our entries for an event of a hooks file. An entry may stand in a group, or in place of one."""
    for group_index, group in enumerate(read_list(path, f"hooks.{event_name}")):
        entries = [group]
        if isinstance(group, dict) and isinstance(group.get("hooks"), list):
            entries = group["hooks"]
        for entry_index, entry in enumerate(entries):
            if is_exported(entry):
                yield FoundEntry(entry, group_index, entry_index)
