"""Reads the `config` table of a manifest, and the `userConfig` table of a Claude Code plugin."""

import re
from collections.abc import Iterator

from superagent.core.lazy_regex import lazy_regex
from superagent.core.project import HOOKS_FOLDER, Project, main_checkout
from superagent.core.text import as_text
from superagent.hooks.config.keys import ConfigKey, Owner
from superagent.hooks.definitions import Source
from superagent.hooks.fields import NOTE_PREFIXES, Fields

_ENTRY_KEYS = ("description", "default", "secret")
_VARIABLE_NAME = lazy_regex(r"[A-Za-z][A-Za-z0-9_]*")
# Other hooks need these, and would lose one that was declared a secret.
_RESERVED = lazy_regex(r"PATH|HOME|PWD|USER|SHELL|TMPDIR|LANG|LC_.*|SUPERAGENT_.*")


def owner_of(source: Source, project: Project, keys: tuple[ConfigKey, ...]) -> Owner:
    """A hook that is tested by its path gets nothing of the project's hook of the same name."""
    is_listed = source.path.parent == project.hooks_folder or "/" in source.name
    if is_listed or _is_borrowed(source, project):
        return Owner(source.name, keys)
    return Owner(str(source.path), keys)


def _is_borrowed(source: Source, project: Project) -> bool:
    lenders = filter(None, (main_checkout(project.root), project.session_root))
    return any(source.path.parent == root / HOOKS_FOLDER for root in lenders)


def read_config(manifest: Fields) -> tuple[ConfigKey, ...]:
    keys = []
    for name, entry in _entries(manifest, "config"):
        if not _VARIABLE_NAME.fullmatch(name):
            entry.warn("", "ignored, as it is no name for a variable. Write one like API_TOKEN.")
            continue
        if _RESERVED.fullmatch(name):
            entry.warn("", 'ignored, as every hook needs this variable. Rename it, or set it under "env".')
            continue
        entry.warn_of_unknown(_ENTRY_KEYS)
        key = ConfigKey(
            name=name,
            variable=name,
            description=as_text(entry.values.get("description")),
            default=_default_of(entry),
            secret=_is_secret(entry, "secret"),
        )
        keys.append(key)
    return tuple(keys)


def read_user_config(manifest: Fields) -> tuple[ConfigKey, ...]:
    keys = []
    for name, entry in _entries(manifest, "userConfig"):
        key = ConfigKey(
            name=name,
            variable="CLAUDE_PLUGIN_OPTION_" + re.sub(r"[^A-Za-z0-9_]", "_", name).upper(),
            description=as_text(entry.values.get("description") or entry.values.get("title")),
            default=_default_of(entry),
            secret=_is_secret(entry, "sensitive"),
            required=entry.values.get("required") is True,
        )
        keys.append(key)
    return tuple(keys)


def _entries(manifest: Fields, key: str) -> Iterator[tuple[str, Fields]]:
    """Older manifests may use the key for something else, so another shape is no error."""
    declared = manifest.values.get(key)
    if declared is None:
        return
    if not isinstance(declared, dict):
        manifest.warn(key, 'ignored, as it is not an object. Write {"API_TOKEN": {"secret": true}}.')
        return
    table = manifest.child(key)
    for name, entry in declared.items():
        if name.startswith(NOTE_PREFIXES):
            continue
        if isinstance(entry, dict):
            yield name, table.child(name)
        else:
            table.warn(name, 'ignored, as it is not an object. Write {"default": "…"} or {"secret": true}.')


def _default_of(entry: Fields) -> str | None:
    default = entry.values.get("default")
    if default is None:
        return None
    if isinstance(default, list):
        return ",".join(as_text(item) for item in default)
    return as_text(default)


def _is_secret(entry: Fields, key: str) -> bool:
    """Whatever is not plainly false counts as true, so that no slip lays a secret open."""
    value = entry.values.get(key)
    return value is not None and str(value).strip().lower() not in ("false", "no", "off", "0")
