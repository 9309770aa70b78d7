"""`~/.claude/settings.json`, and a project's `.claude/settings.json` and `.claude/settings.local.json`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks.definitions import Format, Hook, Source
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.settings_files import (
    HOME_FILE,
    ignored_note,
    is_exported,
    settings_files,
)
from superagent.hooks.formats.misplaced import misplaced_keys
from superagent.hooks.formats.named_events import is_event_table
from superagent.hooks.formats.places import is_activated
from superagent.hooks.formats.validation import LOOSE_SIMILARITY, nearest, skip_on_error

NAME = "claude"

_THIS_FORMAT: Format = sys.modules[__name__]
_READ_KEYS = ("hooks", "env", "disableallhooks", "permissions")
_PERMISSION_KEYS = ("deny", "allow", "ask", "defaultmode", "additionaldirectories")


def discover(project: Project) -> Iterator[Source]:
    # A file with only `env` matters when a project file before it has hooks that get those variables.
    env_matters = False
    for name, path in settings_files(project).items():
        if not os.path.lexists(path):
            continue
        try:
            document = Fields(read_json_object(path), path)
            is_hook = _has_effect(document) or (env_matters and "env" in document)
        except ConfigError:
            is_hook = True  # Loading it reports the error.
        if is_hook or is_activated(name, project):
            env_matters = name != HOME_FILE
            yield Source(name, path, _THIS_FORMAT)


def load(source: Source, project: Project) -> Hook:
    from superagent.hooks.formats.claude.environment import read_claude_env
    from superagent.hooks.formats.claude.handlers import hooks_table, read_handlers
    from superagent.hooks.formats.claude.rules import read_deny_rules

    document = Fields(read_json_object(source.path), source.path)
    claude_env = read_claude_env(source, project)
    table = hooks_table(document, strict=source.strict)
    handlers = read_handlers([table], claude_env, _earlier_tables(source, project))
    deny_rules = read_deny_rules(document, strict=source.strict)
    for fields, key in _misplaced_deny_lists(document):
        with skip_on_error(fields, required=source.strict):
            raise fields.error(key, 'deny rules are read only from "deny" under "permissions". Move them.')
    return Hook(
        source.name,
        description=ignored_note(_ignored_keys(document)),
        handlers=handlers,
        deny_rules=deny_rules,
        warnings=tuple(dict.fromkeys(document.warnings)),
        configs=tuple(dict.fromkeys((source.path, *claude_env.configs))),
        watched=claude_env.watched,
    )


def _has_effect(document: Fields) -> bool:
    """Return whether the file has anything that Superagent would act on, or warn of."""
    if document.flag("disableAllHooks") or document.child("permissions").texts("deny"):
        return True
    if any(misplaced_keys(document, is_event_table)) or any(_misplaced_deny_lists(document)):
        return True
    return any(not is_exported(entry.values) for entry in _handler_entries(document.child("hooks")))


def _handler_entries(table: Fields) -> Iterator[Fields]:
    for event in table.values:
        for group in table.entries(event):
            if "hooks" in group:
                yield from group.entries("hooks")
            else:
                yield group


def _misplaced_deny_lists(document: Fields) -> Iterator[tuple[Fields, str]]:
    """Yield the table and key of each deny list that is misspelt or at the wrong level."""
    permissions = document.child("permissions")
    for key in permissions.values:
        if key.lower() not in _PERMISSION_KEYS and nearest(key, ["deny"], LOOSE_SIMILARITY):
            yield permissions, key
    for key, value in document.values.items():
        if key.lower() == "permissions":
            continue
        has_deny_list = isinstance(value, dict) and "deny" in value
        if key.lower() == "deny" or (has_deny_list and nearest(key, ["permissions"])):
            yield document, key


def _earlier_tables(source: Source, project: Project) -> Iterator[Fields]:
    """Yield the `hooks` tables of the active settings files that come before this one."""
    for name, path in settings_files(project).items():
        if name == source.name:
            return
        with suppress(ConfigError):
            if source.is_active(name):
                yield Fields(read_json_object(path), path).child("hooks")


def _ignored_keys(document: Fields) -> list[str]:
    keys = [key for key in document.values if key.lower() not in _READ_KEYS and not key.startswith("$")]
    for key in document.child("permissions").values:
        if key.lower() != "deny":
            keys.append(f"permissions.{key}")
    return keys
