"""Puts our entries into another agent's config, or takes them out, and keeps all else there."""

import os
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import DocumentError, read_text
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.agents.plugin_agent import PluginAgent
from superagent.export.configs.common import Merged, OurEntries
from superagent.export.configs.json_config import json_server, merge_json
from superagent.export.configs.toml_config import merge_toml, toml_server
from superagent.export.entries import is_our_server
from superagent.hooks.formats.claude.settings_files import EXPORT_MARK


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


def replace_own_file(path: Path, text: str | None) -> Merged:
    """Work out the content of a file that is all ours. With no text, the file goes."""
    is_foreign = os.path.lexists(path) and EXPORT_MARK not in read_text(path)
    if text is None:
        return Merged(path.read_bytes() if is_foreign else None, original=None)
    if is_foreign:
        raise DocumentError(path, "export needs this name for its own file. Rename yours.")
    return Merged(text.encode("utf-8", "surrogateescape"), original=None)


def has_our_server(project: Project, agent: ExternalAgent) -> bool:
    """Tell whether the agent's config for this project can be read and starts our MCP server."""
    path = project.root / agent.places(project).servers_file
    if isinstance(agent, PluginAgent):
        return agent.has_server(path)
    try:
        text = read_text(path)
        if path.suffix == ".toml":
            return is_our_server(toml_server(text, path))
        return is_our_server(json_server(text, path))
    except ConfigError:
        return False
