"""Reads a plugin's hooks, skills and commands."""

import os
from pathlib import Path

from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.definitions import Hook, HookCommand, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import read_surroundings
from superagent.hooks.formats.claude.handlers import hooks_table, read_handlers
from superagent.hooks.formats.claude.markdown import read_commands
from superagent.hooks.formats.claude.plugins import HOOKS_FILE, INSTALLED, MANIFEST
from superagent.hooks.formats.claude.settings import ignoring
from superagent.hooks.skills import read_skills

_IGNORED_FILES = ("agents", ".mcp.json", ".lsp.json", "output-styles", "monitors", "bin")
_IGNORED_KEYS = ("agents", "mcpServers", "lspServers", "outputStyles", "userConfig")


def read_plugin(source: Source, project: Project) -> Hook:
    folder, path, name = source.path, source.path / MANIFEST, source.name.rpartition("/")[2]
    manifest = Fields(read_json_object(path) if os.path.lexists(path) else {}, path)
    around = read_surroundings(source, project, name)
    files, tables = _hook_tables(manifest, folder, strict=source.strict)
    handlers = read_handlers(tables, around)
    shelf = read_skills(*_places(manifest, "skills", folder))
    found = read_commands(_places(manifest, "commands", folder), around, shelf.skills)
    ignored = [each for each in _IGNORED_FILES if os.path.lexists(folder / each)]
    ignored += [key for key in _IGNORED_KEYS if key in manifest]
    return Hook(
        source.name,
        f"{manifest.text('description', '')} {ignoring(ignored)}".strip(),
        folder,
        commands=tuple(_in_plugin(command, name, source) for command in found.commands),
        handlers=handlers,
        skills=shelf.skills,
        warnings=tuple(dict.fromkeys((*manifest.warnings, *shelf.warnings, *found.warnings))),
        configs=(*filter(os.path.lexists, [path]), *files, *around.configs),
        code=found.code,
        watched=(path, folder / HOOKS_FILE, *shelf.watched, *found.watched, *around.watched),
    )


def _places(manifest: Fields, key: str, folder: Path) -> list[Path]:
    """The usual folder, and any others that the manifest names."""
    if isinstance(manifest.values.get(key), dict):
        manifest.warn(key, "only paths are read here, so these are left out.")
        return [folder / key]
    return list(dict.fromkeys(folder / each for each in (key, *manifest.texts(key))))


def _hook_tables(manifest: Fields, folder: Path, *, strict: bool) -> tuple[list[Path], list[Fields]]:
    """`hooks` in the manifest is a path or a table, or a list of those."""
    said = manifest.values.get("hooks") or []
    items = said if isinstance(said, list) else [said]
    if not all(isinstance(item, str | dict) for item in items):
        raise manifest.wrong("hooks", "a path or a table of events")
    named = [folder / item for item in items if isinstance(item, str)]
    files = list(dict.fromkeys((*filter(os.path.lexists, [folder / HOOKS_FILE]), *named)))
    documents = [Fields(read_json_object(path), path, warnings=manifest.warnings) for path in files]
    documents += [
        Fields(item, manifest.source, ("hooks",), manifest.warnings)
        for item in items
        if isinstance(item, dict)
    ]
    for document in documents:
        if "modules" in document:
            document.warn("modules", "Superagent runs no hook modules, so these are left out.")
    return files, [_table(document, strict=strict) for document in documents]


def _table(document: Fields, *, strict: bool) -> Fields:
    is_wrapped = any(key.lower() in ("hooks", "modules", "description") for key in document.values)
    return hooks_table(document, strict=strict) if is_wrapped else document


def _in_plugin(command: HookCommand, plugin: str, source: Source) -> HookCommand:
    qualified = f"{plugin}:{command.name}"
    if command.name == "help":  # Most plugins have one, and their users cannot rename it.
        return command._replace(name=qualified)
    return command._replace(aliases=(qualified,)) if source.name.startswith(INSTALLED) else command
