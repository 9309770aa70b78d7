"""`~/.claude/settings.json`, and a project's `.claude/settings.json` and `.claude/settings.local.json`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude import settings
from superagent.hooks.formats.misplaced import outside_hooks
from superagent.hooks.formats.named_events import is_event_table
from superagent.hooks.formats.places import is_activated
from superagent.hooks.formats.validation import LOOSE_LIKENESS, nearest, skipping

NAME = "claude"
HOME_FILE = "~/.claude/settings.json"
EXPORT_MARK = " ih fire --agent "

_READ_KEYS = ("hooks", "env", "disableallhooks", "permissions")
_PERMISSION_KEYS = ("deny", "allow", "ask", "defaultmode", "additionaldirectories")


def settings_files(project: Project) -> dict[str, Path]:
    """By the name that activates each, weakest first."""
    names = [".claude/settings.json", ".claude/settings.local.json"]
    own = names[1:] if project.root == Path.home().resolve() else names
    return {HOME_FILE: Path.home() / names[0]} | {name: project.root / name for name in own}


def is_exported(entry: object) -> bool:
    return isinstance(entry, dict) and EXPORT_MARK in str(entry.get("command"))


def ignoring(names: list[str]) -> str:
    return f"Ignored here: {', '.join(dict.fromkeys(names))}." if names else ""


def discover(project: Project) -> Iterator[Source]:
    has_hooks = False
    for name, path in settings_files(project).items():
        if not os.path.lexists(path):
            continue
        try:
            document = Fields(read_json_object(path), path)
            concerns_us = _acts(document) or (has_hooks and "env" in document)
        except ConfigError:
            concerns_us = True
        if concerns_us or is_activated(name, project):
            has_hooks = name != HOME_FILE
            yield Source(name, path, settings)


def _acts(document: Fields) -> bool:
    if document.flag("disableAllHooks") or document.child("permissions").texts("deny"):
        return True
    if any(outside_hooks(document, is_event_table)) or any(_misplaced_deny_lists(document)):
        return True
    table = document.child("hooks")
    groups = [group for event in table.values for group in table.entries(event)]
    entries = (
        entry for group in groups for entry in (group.entries("hooks") if "hooks" in group else [group])
    )
    return not all(is_exported(entry.values) for entry in entries)


def _misplaced_deny_lists(document: Fields) -> Iterator[tuple[Fields, str]]:
    permissions = document.child("permissions")
    for key in permissions.values:
        if key.lower() not in _PERMISSION_KEYS and nearest(key, ["deny"], LOOSE_LIKENESS):
            yield permissions, key
    for key, value in document.values.items():
        holds_list = isinstance(value, dict) and "deny" in value and key.lower() != "permissions"
        if key.lower() == "deny" or (holds_list and nearest(key, ["permissions"])):
            yield document, key


def _earlier_tables(source: Source, project: Project) -> Iterator[Fields]:
    for name, path in settings_files(project).items():
        if name == source.name:
            return
        with suppress(ConfigError):
            if source.is_active(name):
                yield Fields(read_json_object(path), path).child("hooks")


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.environment import read_surroundings
    from superagent.hooks.formats.claude.handlers import hooks_table, read_handlers
    from superagent.hooks.formats.claude.rules import read_deny_rules

    document = Fields(read_json_object(source.path), source.path)
    around = read_surroundings(source, project)
    table = hooks_table(document, strict=source.strict)
    handlers = read_handlers([table], around, _earlier_tables(source, project))
    deny_rules = read_deny_rules(document, strict=source.strict)
    for fields, key in _misplaced_deny_lists(document):
        with skipping(fields, vital=source.strict):
            raise fields.error(key, 'deny rules are read only from "deny" under "permissions". Move them.')
    ignored = [key for key in document.values if key.lower() not in _READ_KEYS]
    ignored += [f"permissions.{key}" for key in document.child("permissions").values if key.lower() != "deny"]
    return Hook(
        source.name,
        ignoring([key for key in ignored if not key.startswith("$")]),
        handlers=handlers,
        deny_rules=deny_rules,
        warnings=tuple(dict.fromkeys(document.warnings)),
        configs=tuple(dict.fromkeys((source.path, *around.configs))),
        watched=around.watched,
    )
