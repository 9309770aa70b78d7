"""`~/.claude/settings.json`, and a project's `.claude/settings.json` and `.claude/settings.local.json`."""

import os
from collections.abc import Iterator
from pathlib import Path

from superagent.documents import read_json_object
from superagent.errors import ConfigError
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude import settings
from superagent.hooks.formats.places import is_activated
from superagent.hooks.records import Hook, Source
from superagent.project import Project
from superagent.text import JsonObject

NAME = "claude"
HOME_FILE = "~/.claude/settings.json"
EXPORT_MARK = " ih fire --agent "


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
            document = read_json_object(path)
            concerns_us = _acts(document) or (has_hooks and bool(document.get("env")))
        except (ConfigError, AttributeError, TypeError):
            concerns_us = True
        if concerns_us or is_activated(name, project):
            has_hooks = name != HOME_FILE
            yield Source(name, path, settings)


def _acts(document: JsonObject) -> bool:
    """Raises AttributeError or TypeError where the file has another shape than it should."""
    if document.get("disableAllHooks") or (document.get("permissions") or {}).get("deny"):
        return True
    groups = (group for groups in (document.get("hooks") or {}).values() for group in groups or ())
    return not all(is_exported(entry) for group in groups for entry in group.get("hooks"))


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.handlers import read_handlers
    from superagent.hooks.formats.claude.rules import read_deny_rules
    from superagent.hooks.formats.claude.surroundings import read_surroundings

    document = Fields(read_json_object(source.path), source.path)
    around = read_surroundings(source, project)
    handlers = read_handlers([document.child("hooks")], around)
    deny_rules = read_deny_rules(document, strict=source.strict)
    ignored = [
        key for key in document.values if key not in ("hooks", "env", "disableAllHooks", "permissions")
    ]
    ignored += [f"permissions.{key}" for key in document.child("permissions").values if key != "deny"]
    return Hook(
        source.name,
        ignoring([key for key in ignored if not key.startswith("$")]),
        handlers=handlers,
        deny_rules=deny_rules,
        warnings=tuple(dict.fromkeys(document.warnings)),
        configs=tuple(dict.fromkeys((source.path, *around.configs))),
        watched=around.watched,
    )
