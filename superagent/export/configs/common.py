"""What the editors of JSON and TOML configs share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from superagent.core.text import JsonObject
from superagent.documents import DocumentError
from superagent.export.agents.adapter import SERVER


class OurEntries(NamedTuple):
    """Our part of one config file."""

    hooks: Mapping[str, JsonObject]  # A group for each of the agent's event names.
    server: JsonObject | None

    @property
    def is_empty(self) -> bool:
        return not self.hooks and not self.server


class Merged(NamedTuple):
    """What a config file must become."""

    data: bytes | None  # None means that there is no file.
    original: bytes | None  # What to restore when our part is removed.


def decode_config(data: bytes | None) -> str:
    """Decode a file that is known to be Unicode, keeping its line ends."""
    if not data:
        return ""
    return data.decode(json.detect_encoding(data))


def table_at(document: JsonObject, key: str, path: Path) -> JsonObject:
    """Return the object under this key, which may be missing."""
    table = document.get(key) or {}
    if not isinstance(table, dict):
        raise DocumentError(path, f'"{key}" must be an object. Change it there.')
    return table


def server_name_taken(path: Path) -> DocumentError:
    problem = f'it has its own settings for an MCP server "{SERVER}". Rename or remove them.'
    return DocumentError(path, problem)
