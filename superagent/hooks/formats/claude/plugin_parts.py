"""Reads a plugin's hooks, skills, commands and agents."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.config.declaring import owner_of, read_user_config
from superagent.hooks.definitions import Hook, HookCommand, NewPart, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.agent_files import add_agents, agent_files
from superagent.hooks.formats.claude.environment import read_claude_env
from superagent.hooks.formats.claude.front_matter_hooks import front_matter_parts
from superagent.hooks.formats.claude.handlers import hooks_table, read_handlers
from superagent.hooks.formats.claude.markdown import read_commands
from superagent.hooks.formats.claude.plugin_layout import (
    HOOKS_FILE,
    INSTALLED,
    MANIFEST,
    ONLY_LISTED,
    SKILL_FILE,
)
from superagent.hooks.formats.claude.plugin_servers import plugin_server_parts
from superagent.hooks.formats.claude.settings_files import ignored_note
from superagent.hooks.new_parts import AGENTS, with_new_parts
from superagent.hooks.skills import SkillSet, read_skill_folders, skill_candidates

_IGNORED_FILES = (".lsp.json", "output-styles", "monitors", "bin")
_IGNORED_KEYS = ("lspServers", "outputStyles")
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
    hook_files, documents = _hook_documents(manifest, folder, strict=source.strict)
    tables = [_event_table(document, strict=source.strict) for document in documents]
    handlers = read_handlers(tables, claude_env)
    skill_set = _read_plugin_skills(manifest, folder)
    markdown = read_commands(_part_paths(manifest, "commands", folder), claude_env, skill_set.skills)

    agent_paths = _part_paths(manifest, "agents", folder)

    hook = Hook(
        source.name,
        description=_description(manifest, folder),
        folder=folder,
        commands=tuple(_qualify(command, plugin_name, source) for command in markdown.commands),
        handlers=handlers,
        skills=tuple(skill._replace(plugin_root=folder) for skill in skill_set.skills),
        plugin=_own_name(manifest, plugin_name),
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
            *agent_paths,
            *claude_env.watched,
        ),
    )
    parts = plugin_server_parts(manifest, claude_env, hook.plugin)
    parts += front_matter_parts(hook, markdown.with_hooks, claude_env)
    if agent_files(agent_paths):
        parts.append(NewPart(AGENTS, partial(add_agents, agent_paths, claude_env)))
    return with_new_parts(hook, parts)


def _own_name(manifest: Fields, folder_name: str) -> str:
    """Commands, rules and agents use the manifest's name, whatever the folder is called."""
    name = manifest.values.get("name")
    if isinstance(name, str) and name.strip():
        return "-".join(name.split())
    return folder_name.partition("@")[0]


def _read_plugin_skills(manifest: Fields, folder: Path) -> SkillSet:
    """A path may name one skill's folder, or a folder of skills."""
    paths = _part_paths(manifest, "skills", folder)
    if manifest.flag(ONLY_LISTED):
        paths = [folder / relative for relative in manifest.texts("skills")]
    elif os.path.isfile(folder / SKILL_FILE):
        paths.append(folder)
    skill_folders = []
    for path in paths:
        if path != folder / "skills" and os.path.isfile(path / SKILL_FILE):
            skill_folders.append(path)
        else:
            skill_folders += skill_candidates(path)
    return read_skill_folders(dict.fromkeys(skill_folders), watched=paths)


def _description(manifest: Fields, folder: Path) -> str:
    ignored_files = [name for name in _IGNORED_FILES if os.path.lexists(folder / name)]
    ignored_keys = [key for key in _IGNORED_KEYS if key in manifest]
    description = manifest.text("description", "")
    return f"{description} {ignored_note(ignored_files + ignored_keys)}".strip()


def _part_paths(manifest: Fields, key: str, folder: Path) -> list[Path]:
    """Return the usual folder for one kind of part, and any other paths that the manifest names."""
    paths = [folder / key]
    if isinstance(manifest.values.get(key), dict):
        manifest.warn(key, "only paths are read here, so these are left out.")
        return paths
    paths += [folder / relative for relative in manifest.texts(key)]
    return list(dict.fromkeys(paths))


def _hook_documents(manifest: Fields, folder: Path, *, strict: bool) -> tuple[list[Path], list[Fields]]:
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
        if document.values.get("modules") and strict:  # Nothing tells whether one of them is a gate.
            raise document.error("modules", "Superagent runs no hook modules, and they may hold a gate.")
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
