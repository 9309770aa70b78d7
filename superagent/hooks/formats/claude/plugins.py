"""Plugins: folders under `internal-hooks/`, and those that the user installed in Claude Code."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_json_object
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.plugin_layout import HOOKS_FILE, INSTALLED, MANIFEST, SKILL_FILE
from superagent.hooks.formats.claude.settings_files import HOME_FILE, settings_files
from superagent.hooks.formats.native import MANIFEST as NATIVE_MANIFEST
from superagent.hooks.formats.places import hook_folders
from superagent.system.storage import check_version

NAME = "claude plugin"
LIST_VERSION = 2

_THIS_FORMAT: Format = sys.modules[__name__]


def is_plugin(folder: Path) -> bool:
    """Return whether the folder has a plugin's files, and is not an internal hook."""
    if os.path.lexists(f"{folder}/{NATIVE_MANIFEST}"):
        return False
    return any(os.path.lexists(f"{folder}/{name}") for name in (MANIFEST, HOOKS_FILE, SKILL_FILE))


def discover(project: Project) -> Iterator[Source]:
    for name, folder in hook_folders(project):
        if is_plugin(folder):
            yield Source(name, folder, _THIS_FORMAT)
    list_path = Path(project.env.expanduser(INSTALLED)) / "installed_plugins.json"
    if not os.path.lexists(list_path):
        return
    try:
        yield from _installed_plugins(list_path, project)
    except ConfigError:
        yield Source(INSTALLED, list_path, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.plugin_parts import read_plugin

    if source.name == INSTALLED:
        # This source stands for a list that could not be read. Reading it again raises the reason.
        _installed_plugins(source.path, project)
    if not source.path.is_dir():
        raise DocumentError(source.path, "the plugin's folder is gone. Install it again in Claude Code.")
    return read_plugin(source, project)


def _installed_plugins(list_path: Path, project: Project) -> list[Source]:
    document = read_json_object(list_path)
    check_version(document, LIST_VERSION, list_path)
    table = Fields(document, list_path).child("plugins")
    enabled = _enabled_plugins(project)
    sources: dict[str, Source] = {}
    for plugin_id in table.values:  # As in `name@marketplace`.
        folder = _install_folder(table, plugin_id, project)
        if folder is None or enabled.get(plugin_id) is False:
            continue
        short_name = plugin_id.partition("@")[0]
        name = f"{INSTALLED}/{short_name}"
        if name in sources:
            name = f"{INSTALLED}/{plugin_id}"
        sources[name] = Source(name, folder, _THIS_FORMAT)
    return list(sources.values())


def _install_folder(table: Fields, plugin_id: str, project: Project) -> Path | None:
    """Return the folder of the plugin's last installation for this project or for all projects."""
    folder = None
    for entry in table.entries(plugin_id):
        installed_for = Path(entry.text("projectPath", str(project.root)))
        if installed_for.resolve() == project.root:
            folder = Path(entry.text("installPath"))
    return folder


def _enabled_plugins(project: Project) -> JsonObject:
    """Merge `enabledPlugins` from the settings files."""
    enabled: JsonObject = {}
    for name, path in settings_files(project).items():
        try:
            switches = Fields(read_json_object(path), path).child("enabledPlugins")
        except ConfigError:
            continue
        for plugin_id, value in switches.values.items():
            # A project's file may switch a plugin on, which only offers it, but not take away the user's.
            if value or name == HOME_FILE:
                enabled[plugin_id] = value
    return enabled
