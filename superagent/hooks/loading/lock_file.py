"""`internal-hooks/hooks.lock`: where each installed hook came from. A clone brings it, so it is checked."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from superagent.core.project import Project
from superagent.documents import DocumentError, read_text, refuse_lossy_write
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import HOOK_NAME
from superagent.system.storage import Stamp, read_state, stamp, write_json

NAME = "hooks.lock"
VERSION = 1

_FORMS = {
    "source": (r"[^-\x00-\x20][^\x00-\x1f]*", "an address or a folder"),
    "ref": (r"(?:\w[\w./+@-]*)?", "a branch, a tag or a commit"),
    "commit": (r"(?:[0-9a-f]{40}|[0-9a-f]{64})?", "a whole commit id"),
    "digest": (r"(?:[0-9a-f]{64})?", "a SHA-256 digest"),
    "path": (r"(?!/|(?:.*/)?\.(?:\.|git)(?:/|$))[^\x00-\x1f]*", "a folder inside the source"),
}


class LockEntry(NamedTuple):
    source: str
    ref: str = ""  # What `update` follows; empty for the default branch.
    commit: str = ""
    digest: str = ""  # Of its files, where the source is no repository.
    path: str = ""  # Of the hook inside the source.
    required: bool = False


def is_valid(key: str, value: str) -> bool:
    return bool(re.fullmatch(_FORMS[key][0], value))


def lock_path(project: Project) -> Path:
    return project.hooks_folder / NAME


def read_lock(project: Project) -> dict[str, LockEntry]:
    path = lock_path(project)
    document = Fields(read_state(path, VERSION), path)
    _refuse_unknown(document, ("version", "hooks"))
    hooks = document.child("hooks")
    return {name: _entry(hooks, name) for name in hooks.values}


def _refuse_unknown(fields: Fields, known: tuple[str, ...]) -> None:
    """A mistyped "required" would let a guard go missing in silence."""
    fields.warn_of_unknown(known)
    if fields.warnings:
        place, _, advice = fields.warnings[0].partition(": unknown key, ignored.")
        raise DocumentError(place, f"unknown key.{advice or ' Remove it.'}")


def _entry(hooks: Fields, name: str) -> LockEntry:
    if not HOOK_NAME.fullmatch(name):
        raise hooks.error(name, "a hook's name has only letters, digits, - and _. Rename it.")
    entry = hooks.child(name)
    _refuse_unknown(entry, LockEntry._fields)
    texts = {key: entry.text(key, "") for key in _FORMS}
    for key, value in texts.items():
        if not is_valid(key, value):
            raise entry.wrong(key, _FORMS[key][1])
    if not texts["commit"] and not texts["digest"]:
        raise entry.wrong("commit", _FORMS["commit"][1])
    return LockEntry(**texts, required=entry.flag("required"))


def change_lock(project: Project, changes: Mapping[str, LockEntry | None]) -> None:
    """None takes an entry out."""
    path, old = lock_path(project), read_lock(project)
    entries = {name: entry for name, entry in sorted({**old, **changes}.items()) if entry}
    if entries == old:
        return
    if os.path.lexists(path):
        _refuse_lossy_write(path)
    hooks = {
        name: {key: value for key, value in entry._asdict().items() if value or key == "required"}
        for name, entry in entries.items()
    }
    write_json(path, {"version": VERSION, "hooks": hooks})


def _refuse_lossy_write(path: Path) -> None:
    if path.is_symlink():
        raise DocumentError(path, "it is a link, so a write would land elsewhere. Replace it with the file.")
    refuse_lossy_write(read_text(path), path)


class Requirements:
    """The names that are marked `required`, read again only after the file changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._stamp: Stamp = None
        self._names: frozenset[str] = frozenset()

    def names(self) -> frozenset[str]:
        if (current := stamp(lock_path(self._project))) != self._stamp:
            entries = read_lock(self._project)
            self._stamp, self._names = current, frozenset(name for name in entries if entries[name].required)
        return self._names
