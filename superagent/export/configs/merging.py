"""Puts our entries into another agent's config, or takes them out, and keeps all else there."""

import os
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.documents import read_text
from superagent.export.configs.common import Merged, OurEntries
from superagent.export.configs.json_config import json_server, merge_json
from superagent.export.configs.toml_config import merge_toml, toml_server
from superagent.export.entries import is_our_server


def merge_config(path: Path, ours: OurEntries, original: bytes | None) -> Merged:
    """Work out the file's new content. `original` is what it held before the first export."""
    text = ""
    current = None
    if os.path.lexists(path):
        text = read_text(path, strict=True)  # This also refuses a file that could not be written back.
        current = path.read_bytes()
    if path.suffix == ".toml":
        return merge_toml(path, ours.server, current=current, original=original)
    return merge_json(path, text, ours, current=current, original=original)


def has_our_server(path: Path) -> bool:
    """Tell whether this config can be read and starts our MCP server."""
    try:
        text = read_text(path)
        if path.suffix == ".toml":
            return is_our_server(toml_server(text, path))
        return is_our_server(json_server(text, path))
    except ConfigError:
        return False
