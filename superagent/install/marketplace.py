"""Reads the plugins that a Claude Code marketplace lists."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.core.text import JsonObject, as_text
from superagent.documents import read_json_object
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.plugin_layout import MARKETPLACE, ONLY_LISTED
from superagent.hooks.loading.lock_file import is_valid
from superagent.install.origins import GITHUB, Origin, is_on_this_machine, is_remote

_CATALOG_KEYS = ("source", "strict", "category", "tags")  # The others are those of a plugin's manifest.


class Listed(NamedTuple):
    name: str
    path: str
    manifest: JsonObject
    origin: Origin | None = None  # None for a plugin in the marketplace's own repository.


def read_marketplace(folder: Path, origin: Origin) -> Iterator[Listed]:
    """Yield the entries that can be installed, if the folder is a marketplace."""
    path = folder / MARKETPLACE
    if not os.path.isfile(path):
        path = folder / "marketplace.json"
    if not os.path.isfile(path):
        return
    document = read_json_object(path)
    entries = document.get("plugins")
    if not isinstance(entries, list):
        return
    plugin_root = Fields(document, path).child("metadata").text("pluginRoot", "")
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("name"), str):
            listed = _read_entry(entry, plugin_root, origin)
            if listed and is_valid("path", listed.path):
                yield listed


def _read_entry(entry: JsonObject, plugin_root: str, marketplace: Origin) -> Listed | None:
    source = entry.get("source")
    manifest = {key: value for key, value in entry.items() if key not in _CATALOG_KEYS}
    if isinstance(source, str):
        if not source.startswith("."):
            source = os.path.join(plugin_root, source)
        path = _inner_path(source)
        if not path and "skills" in entry:  # Several entries share the root's skills among them.
            manifest[ONLY_LISTED] = True
        return Listed(entry["name"], path, manifest)
    if not isinstance(source, dict):
        return None
    origin = _other_repository(source)
    # A stranger's list must not point at the user's own files.
    if origin is None or (is_on_this_machine(origin.source) and not is_on_this_machine(marketplace.source)):
        return None
    return Listed(entry["name"], _inner_path(as_text(source.get("path"))), manifest, origin)


def _other_repository(source: JsonObject) -> Origin | None:
    address = as_text(source.get("repo") or source.get("url"))
    if address and not is_remote(address):
        address = GITHUB + address
    ref = as_text(source.get("sha") or source.get("ref"))
    if not is_valid("source", address) or not is_valid("ref", ref):
        return None
    return Origin(address, ref)


def _inner_path(written: str) -> str:
    path = os.path.normpath(written or ".")
    if path == ".":
        return ""
    return path
