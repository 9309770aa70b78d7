"""`internal-hooks/hooks.lock`: where each installed hook came from. A clone brings it, so it is checked."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_text, refuse_lossy_write
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import HOOK_NAME
from superagent.hooks.loading.install_files import RECEIPT, receipt_heading, undo_log_path
from superagent.system.storage import Stamp, read_state, stamp, write_json

NAME = "hooks.lock"
VERSION = 3  # Version 2 adds the entry with no source, and version 3 an entry's `agents`.


class _Syntax(NamedTuple):
    pattern: str
    description: str


# These values become git's arguments and paths, so none may pass for an option or leave its folder.
_SYNTAX = {
    # No dash or space at the start, and no control character.
    "source": _Syntax(r"[^-\x00-\x20][^\x00-\x1f]*", "an address or a folder"),
    "ref": _Syntax(r"(?:\w[\w./+@-]*)?", "a branch, a tag or a commit"),
    "commit": _Syntax(r"(?:[0-9a-f]{40}|[0-9a-f]{64})?", "a whole commit id"),
    "digest": _Syntax(r"(?:[0-9a-f]{64})?", "a SHA-256 digest"),
    # Not absolute, with no `..` or `.git` part, and no control character.
    "path": _Syntax(r"(?!/|(?:.*/)?\.(?:\.|git)(?:/|$))[^\x00-\x1f]*", "a folder inside the source"),
}


class LockEntry(NamedTuple):
    """Where one hook came from. The field names are the file's keys."""

    source: str = ""  # Empty for a hook whose files the project itself holds.
    ref: str = ""  # What `update` follows; empty for the default branch.
    commit: str = ""
    digest: str = ""  # Of its files, where the source is no repository.
    path: str = ""  # Of the hook inside the source.
    required: bool = False
    agents: tuple[str, ...] = ()  # `ih sync` exports the hook to those of them that are installed.

    @property
    def in_project(self) -> bool:
        """Whether the hook is plain files of the project, so that there is nothing to fetch."""
        return not self.source

    @property
    def version(self) -> str:
        return self.commit or self.digest

    def with_choices_of(self, other: "LockEntry") -> "LockEntry":
        """Return this entry, with the other's `required` and `agents` added."""
        agents = tuple(sorted({*self.agents, *other.agents}))
        return self._replace(required=self.required or other.required, agents=agents)


def is_valid(key: str, value: str) -> bool:
    """Whether a lock entry may have this value for this key."""
    return re.fullmatch(_SYNTAX[key].pattern, value) is not None


def lock_path(project: Project) -> Path:
    return project.hooks_folder / NAME


def read_lock(project: Project) -> dict[str, LockEntry]:
    """Return the entries by hook name. Raises DocumentError for a wrong one."""
    path = lock_path(project)
    document = Fields(read_state(path, VERSION), path)
    _refuse_unknown_keys(document, ("version", "hooks"))
    hooks = document.child("hooks")
    version = int(float(document.values.get("version", 1)))  # `read_state` accepts 1.0 and "1".
    return {name: _read_entry(hooks, name, version) for name in hooks.values}


def _refuse_unknown_keys(fields: Fields, known: tuple[str, ...]) -> None:
    """A mistyped "required" would let a guard go missing in silence."""
    unknown = list(fields.unknown_keys(known))
    if unknown:
        advice = did_you_mean(unknown[0], known) or " Remove it."
        raise fields.error(unknown[0], f"unknown key.{advice}")


def _read_entry(hooks: Fields, name: str, version: int) -> LockEntry:
    if not HOOK_NAME.fullmatch(name):
        raise hooks.error(name, "a hook's name has only letters, digits, - and _. Rename it.")
    entry = hooks.child(name)
    _refuse_unknown_keys(entry, LockEntry._fields)
    texts = {key: entry.text(key, "") for key in _SYNTAX}
    agents = tuple(entry.texts("agents"))
    if version >= 2 and not any(texts.values()):
        return LockEntry(required=entry.flag("required"), agents=agents)
    for key, value in texts.items():
        if not is_valid(key, value):
            raise entry.wrong(key, _SYNTAX[key].description)
    if not texts["commit"] and not texts["digest"]:
        raise entry.wrong("commit", _SYNTAX["commit"].description)
    return LockEntry(**texts, required=entry.flag("required"), agents=agents)


def change_lock(project: Project, changes: Mapping[str, LockEntry | None]) -> None:
    """Add or replace entries in the lock file. None takes an entry out."""
    old_entries = read_lock(project)
    entries = dict(old_entries)
    for name, entry in changes.items():
        if entry is None:
            entries.pop(name, None)
        else:
            entries[name] = entry
    if entries == old_entries:
        return
    path = lock_path(project)
    if os.path.lexists(path):
        _refuse_unsafe_write(path)
    hooks = {name: _to_json(entries[name]) for name in sorted(entries)}
    write_json(path, {"version": _oldest_version_for(entries), "hooks": hooks})


def _oldest_version_for(entries: Mapping[str, LockEntry]) -> int:
    """Teammates with an older release can read the file for as long as no entry needs more."""
    if any(entry.agents for entry in entries.values()):
        return 3
    if any(entry.in_project for entry in entries.values()):
        return 2
    return 1


def _to_json(entry: LockEntry) -> JsonObject:
    return {key: value for key, value in entry._asdict().items() if value or key == "required"}


def _refuse_unsafe_write(path: Path) -> None:
    if path.is_symlink():
        raise DocumentError(path, "it is a link, so a write would land elsewhere. Replace it with the file.")
    refuse_lossy_write(read_text(path), path)


class Requirements:
    """What the project requires. The lock file is read again only after it changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._undo_log = undo_log_path(project)
        self._stamp: Stamp = None
        self._entries: dict[str, LockEntry] = {}
        # This comes before any hook is looked for. A failure is reported by `names`, which tries again.
        with suppress(ConfigError):
            self._undo_killed_install()

    def names(self) -> frozenset[str]:
        """Return the required hooks, and NAME@VERSION for each that is installed at another version.

        No hook has such a name, so that version counts as not installed until `ih sync`.
        """
        self._undo_killed_install()
        current = stamp(lock_path(self._project))
        if current != self._stamp:
            entries = read_lock(self._project)
            self._entries = {name: entry for name, entry in entries.items() if entry.required}
            self._stamp = current
        names = set(self._entries)
        for name, entry in self._entries.items():
            if self._has_other_version(name, entry):
                names.add(f"{name}@{entry.version[:12]}")
        return frozenset(names)

    def _has_other_version(self, name: str, entry: LockEntry) -> bool:
        if entry.in_project:
            return False
        try:
            receipt = (self._project.hooks_folder / name / RECEIPT).read_bytes()
        except OSError:
            return False
        return not receipt.startswith(receipt_heading(entry.version, entry.path).encode())

    def _undo_killed_install(self) -> None:
        """A killed install may have left the lock file and the hooks' folders at odds."""
        if os.path.exists(self._undo_log):
            from superagent.hooks.loading.undo_log import undo_killed_install

            undo_killed_install(self._project)
