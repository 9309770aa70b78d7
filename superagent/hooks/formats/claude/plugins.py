"""Plugins: folders under `internal-hooks/`, and those that the user installed in Claude Code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_json_object
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats import native
from superagent.hooks.formats.claude import plugins
from superagent.hooks.formats.claude.settings import settings_files
from superagent.hooks.skills import subfolders
from superagent.system.storage import check_version

NAME = "claude plugin"
MANIFEST = ".claude-plugin/plugin.json"
HOOKS_FILE = "hooks/hooks.json"
INSTALLED = "~/.claude/plugins"
LIST_VERSION = 2


def is_plugin(folder: Path) -> bool:
    def has(name: str) -> bool:
        return os.path.lexists(f"{folder}/{name}")

    return not has(native.MANIFEST) and (has(MANIFEST) or has(HOOKS_FILE))


def discover(project: Project) -> Iterator[Source]:
    for folder in filter(is_plugin, subfolders(project.hooks_folder)):
        yield Source(folder.name, folder, plugins)
    listing = Path(INSTALLED).expanduser() / "installed_plugins.json"
    if os.path.lexists(listing):
        try:
            yield from _installed(listing, project)
        except ConfigError:
            yield Source(INSTALLED, listing, plugins)


def _installed(listing: Path, project: Project) -> list[Source]:
    document = read_json_object(listing)
    check_version(document, LIST_VERSION, listing)
    table, enabled = Fields(document, listing).child("plugins"), _enabled(project)
    found: dict[str, Source] = {}
    for plugin in table.values:
        places = [
            Path(entry.text("installPath"))
            for entry in table.entries(plugin)
            if Path(entry.text("projectPath", str(project.root))).resolve() == project.root
        ]
        if places and enabled.get(plugin) is not False:
            short = f"{INSTALLED}/{plugin.partition('@')[0]}"
            name = f"{INSTALLED}/{plugin}" if short in found else short
            found[name] = Source(name, places[-1], plugins)
    return list(found.values())


def _enabled(project: Project) -> JsonObject:
    """A project's file may switch a plugin on, which only offers it, but not take away the user's."""
    enabled: JsonObject = {}
    for number, path in enumerate(settings_files(project).values()):
        with suppress(ConfigError):
            said = Fields(read_json_object(path), path).child("enabledPlugins").values
            enabled |= {name: value for name, value in said.items() if value or number == 0}
    return enabled


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.plugin_parts import read_plugin

    if source.name == INSTALLED:  # It stands for a list that could not be read, and this raises why.
        _installed(source.path, project)
    if not source.path.is_dir():
        raise DocumentError(source.path, "the plugin's folder is gone. Install it again in Claude Code.")
    return read_plugin(source, project)
