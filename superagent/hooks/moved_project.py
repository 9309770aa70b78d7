"""Recognizes a project whose folder was renamed or moved, since its settings are stored by path."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import Project, project_at
from superagent.core.text import JsonObject
from superagent.hooks import activation
from superagent.hooks.confinement.stored_consent import read_consents, store_consents
from superagent.hooks.loading.trust import TrustStore
from superagent.permissions.rules import Rule
from superagent.permissions.stored_rules import read_rules, store_rules
from superagent.settings import Settings
from superagent.system.storage import editing_state, read_state

VERSION = 1


class Move(NamedTuple):
    """What was set for a folder that is gone, and is missing in the project that seems to be that folder."""

    old: Project
    deny_rules: list[Rule]
    hooks: list[str]

    def describe(self) -> str:
        lines = [f"This project seems to have moved from {self.old.root}. What was set there is off here:"]
        if self.deny_rules:
            lines.append(f"  Deny rules: {', '.join(map(str, self.deny_rules))}")
        if self.hooks:
            lines.append(f"  Active hooks: {', '.join(self.hooks)}")
        return "\n".join(lines)


def find_moves(project: Project, settings: Settings, inactive_hooks: Collection[str]) -> list[Move]:
    """Return each vanished folder that this project seems to be. Nothing is carried over."""
    folders = _folders_with_settings(project, settings)
    if str(project.root) in folders:
        _remember_inode(project)
    moves = []
    for folder in folders:
        if os.path.lexists(folder):
            continue
        old = project_at(Path(folder), project.env)
        if not _seems_same(old, project) or folder in _read(project).get("answered", ()):
            continue
        try:
            old_rules = read_rules(settings, old, "deny")
            old_hooks = activation.project_names(settings, old.root) or []
        except SuperagentError:
            continue  # A mistake in another project's entry must not stop this one.
        rules_here = read_rules(settings, project, "deny")
        deny_rules = [rule for rule in old_rules if rule not in rules_here]
        hooks = [name for name in old_hooks if name in inactive_hooks]
        if deny_rules or hooks:
            moves.append(Move(old, deny_rules, hooks))
    return moves


def carry_over_rules(move: Move, project: Project, settings: Settings) -> None:
    if move.deny_rules:
        store_rules(settings, project, "deny", move.deny_rules)


def carry_over_hooks(move: Move, project: Project, settings: Settings) -> None:
    """Activate the hooks with what was accepted of them, so that a pinned one that differs is held back."""
    old_trust = TrustStore(move.old)
    old_trust.reread()
    trust = TrustStore(project)
    trust.reread()
    for name in move.hooks:
        trust.put(name, old_trust.get(name))
    trust.save()
    consents = read_consents(settings, move.old.root)
    store_consents(settings, project.root, {name: consents[name] for name in move.hooks if name in consents})
    activation.change(settings, project.root, add=move.hooks)


def mark_answered(move: Move, project: Project) -> None:
    """Do not bring this move up again."""
    with editing_state(_path(project), VERSION) as state:
        state["answered"] = [*state.get("answered", ()), str(move.old.root)]


def _folders_with_settings(project: Project, settings: Settings) -> list[str]:
    active_hooks = settings.checked(settings.read().get(activation.KEY), dict, activation.KEY) or {}
    rules = settings.get("projects", dict) or {}
    paths = [project.env.expanduser(key) for key in (*rules, *active_hooks)]
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isabs(path)))


def _seems_same(old: Project, project: Project) -> bool:
    # A move to another disk keeps the name, and a rename keeps the inode.
    if old.root.name == project.root.name:
        return True
    old_inode = _read(old).get("inode")
    if old_inode is None:
        return old.root.parent == project.root.parent
    return bool(old_inode == project.root.stat().st_ino)


def _remember_inode(project: Project) -> None:
    with suppress(SuperagentError, OSError):
        inode = project.root.stat().st_ino
        if _read(project).get("inode") != inode:
            with editing_state(_path(project), VERSION) as state:
                state["inode"] = inode


def _read(project: Project) -> JsonObject:
    try:
        return read_state(_path(project), VERSION)
    except SuperagentError:
        return {}  # The file only sharpens a guess.


def _path(project: Project) -> Path:
    return project.state_folder / "folder.json"
