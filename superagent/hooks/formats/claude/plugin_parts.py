"""Reads a plugin's hooks, skills and commands."""

import os
from dataclasses import replace
from pathlib import Path

from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.config.declaring import owner_of, read_user_config
from superagent.hooks.definitions import Hook, HookCommand, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import read_claude_env
from superagent.hooks.formats.claude.handlers import hooks_table, read_handlers
from superagent.hooks.formats.claude.markdown import read_commands
from superagent.hooks.formats.claude.plugin_layout import HOOKS_FILE, INSTALLED, MANIFEST
from superagent.hooks.formats.claude.plugin_servers import plugin_server_parts
from superagent.hooks.formats.claude.settings_files import ignored_note
from superagent.hooks.new_parts import with_new_parts
from superagent.hooks.skills import read_skills

_IGNORED_FILES = ("agents", ".lsp.json", "output-styles", "monitors", "bin")
_IGNORED_KEYS = ("agents", "lspServers", "outputStyles")
# A document with none of these keys is itself the table of events.
_WRAPPER_KEYS = ("hooks", "modules", "description")


def read_plugin(source: Source, project: Project) -> Hook:
    folder = source.path
    plugin_name = source.name.rpartition("/")[2]
    manifest_path = folder / MANIFEST
    if os.path.lexists(manifest_path):
        manifest = Fields(read_json_object(manifest_path), manifest_path)
        configs = [manifest_path]
    else:
        manifest = Fields({}, manifest_path)
        configs = []

    # As in Claude Code, a missing value stops only the commands that name it.
    owner = owner_of(source, project, read_user_config(manifest))._replace(runs_without_values=True)
    claude_env = replace(read_claude_env(source, project, plugin_name), owner=owner)
    hook_files, documents = _hook_documents(manifest, folder)
    tables = [_event_table(document, strict=source.strict) for document in documents]
    handlers = read_handlers(tables, claude_env)
    skill_set = read_skills(*_part_paths(manifest, "skills", folder))
    markdown = read_commands(_part_paths(manifest, "commands", folder), claude_env, skill_set.skills)

    hook = Hook(
        source.name,
        description=_description(manifest, folder),
        folder=folder,
        commands=tuple(_qualify(command, plugin_name, source) for command in markdown.commands),
        handlers=handlers,
        skills=skill_set.skills,
        warnings=tuple(dict.fromkeys((*manifest.warnings, *skill_set.warnings, *markdown.warnings))),
        configs=(*configs, *hook_files, *claude_env.configs),
        code=markdown.code,
        owner=owner,
        watched=(
            manifest_path,
            folder / HOOKS_FILE,
            *skill_set.watched,
            *markdown.watched,
            folder / ".mcp.json",
            *claude_env.watched,
        ),
    )
    return with_new_parts(hook, plugin_server_parts(manifest, claude_env, plugin_name))


def _description(manifest: Fields, folder: Path) -> str:
    ignored_files = [name for name in _IGNORED_FILES if os.path.lexists(folder / name)]
    ignored_keys = [key for key in _IGNORED_KEYS if key in manifest]
    description = manifest.text("description", "")
    return f"{description} {ignored_note(ignored_files + ignored_keys)}".strip()


def _part_paths(manifest: Fields, key: str, folder: Path) -> list[Path]:
    """Return the usual folder for the plugin's skills or commands, and any others that the manifest names."""
    paths = [folder / key]
    if isinstance(manifest.values.get(key), dict):
        manifest.warn(key, "only paths are read here, so these are left out.")
        return paths
    paths += [folder / relative for relative in manifest.texts(key)]
    return list(dict.fromkeys(paths))


def _hook_documents(manifest: Fields, folder: Path) -> tuple[list[Path], list[Fields]]:
    """Return the plugin's hook files, and the documents in those and in the manifest.

    `hooks` in the manifest is a path or a table, or a list of those.
    """
    items = manifest.values.get("hooks") or []
    if not isinstance(items, list):
        items = [items]

    files = []
    if os.path.lexists(folder / HOOKS_FILE):
        files.append(folder / HOOKS_FILE)
    inline_documents = []
    for item in items:
        if isinstance(item, str):
            files.append(folder / item)
        elif isinstance(item, dict):
            inline_documents.append(
                Fields(item, manifest.source, place=("hooks",), warnings=manifest.warnings)
            )
        else:
            raise manifest.wrong("hooks", "a path or a table of events")

    files = list(dict.fromkeys(files))
    documents = [Fields(read_json_object(path), path, warnings=manifest.warnings) for path in files]
    documents += inline_documents
    for document in documents:
        if "modules" in document:
            document.warn("modules", "Superagent runs no hook modules, so these are left out.")
    return files, documents


def _event_table(document: Fields, *, strict: bool) -> Fields:
    if any(key.lower() in _WRAPPER_KEYS for key in document.values):
        return hooks_table(document, strict=strict)
    return document


def _qualify(command: HookCommand, plugin_name: str, source: Source) -> HookCommand:
    """Give the command its `plugin:command` name, where it needs one."""
    qualified = f"{plugin_name}:{command.name}"
    if command.name == "help":  # Most plugins have one, and their users cannot rename it.
        return command._replace(name=qualified)
    if source.name.startswith(INSTALLED):
        return command._replace(aliases=(qualified,))
    return command
