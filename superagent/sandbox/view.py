"""What a sandboxed program can see and change."""

import os
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from superagent.permissions.path_patterns import is_within


class Mount(IntEnum):
    """A deeper path overrides the one above it. On one path, the later kind here wins."""

    EMPTY = 1  # A folder that holds only what is mounted in it.
    SCRATCH = 2  # The same, but writable, and gone with the sandbox.
    READ = 3
    WRITE = 4
    PROTECTED = 5  # Read-only, inside something writable.
    HIDDEN = 6


class Sandbox(NamedTuple):
    """Two equal records give the same sandbox."""

    program: str  # bubblewrap.
    mounts: tuple[tuple[str, Mount], ...]  # Real paths, each after those above it.
    links: tuple[tuple[str, str], ...]  # The symlinks to make, each with its target.
    network: bool
    protected_links: tuple[tuple[str, str], ...]  # No mount can keep a symlink from being replaced.
    absent: tuple[str, ...]  # The protected paths that need a placeholder whenever they do not exist.
    state_folder: Path


def exists(path: str | Path) -> bool:
    """A sandbox is planned before each call, and most of its paths are absent. This is the cheapest test."""
    return os.access(path, os.F_OK)


class View:
    """Collects the mounts. Whatever is not added does not exist inside."""

    def __init__(self) -> None:
        self.mounts: dict[str, Mount] = {}
        self._spellings: dict[str, str] = {}

    def copy(self) -> "View":
        other = View()
        other.mounts = dict(self.mounts)
        other._spellings = dict(self._spellings)
        return other

    def add(self, path: str | Path, kind: Mount) -> None:
        if kind in (Mount.READ, Mount.WRITE) and not exists(path):
            return
        real = os.path.realpath(path)
        self.mounts[real] = max(kind, self.mounts.get(real, kind))
        spelled = os.path.normpath(path)
        if spelled != real:
            self._spellings[spelled] = real

    def show(self, paths: Iterable[str | Path]) -> None:
        """Make each path readable, and leave one that is writable so."""
        for path in paths:
            real = os.path.realpath(path)
            if not self.is_visible(real):
                self.add(path, Mount.READ)
            elif os.path.normpath(path) != real:
                self._spellings[os.path.normpath(path)] = real

    def hide(self, paths: Iterable[str | Path]) -> None:
        for path in filter(exists, paths):
            real = os.path.realpath(path)
            if self.is_visible(real):
                self.restrict(real, Mount.HIDDEN)

    def restrict(self, real: str, kind: Mount) -> None:
        """Mount over a path. The folders above it become mount points too, so that none can be renamed."""
        self.mounts[real] = max(kind, self.mounts.get(real, kind))
        folder = os.path.dirname(real)
        while folder not in self.mounts and self.kind_at(folder) is Mount.WRITE:
            self.mounts[folder] = Mount.WRITE
            folder = os.path.dirname(folder)

    def kind_at(self, path: str) -> Mount | None:
        while path not in self.mounts:
            parent = os.path.dirname(path)
            if parent == path:
                return None
            path = parent
        return self.mounts[path]

    def is_visible(self, path: str) -> bool:
        return self.kind_at(path) in (Mount.READ, Mount.WRITE, Mount.PROTECTED)

    def links(self) -> tuple[tuple[str, str], ...]:
        """Return the symlinks through which the paths were named, where no mount brings them along."""
        links: dict[str, str] = {}
        for spelled in sorted(self._spellings):
            is_there = self.is_visible(spelled) or any(is_within(spelled, link) for link in links)
            if not is_there:
                links[spelled] = self._spellings[spelled]
        return tuple(links.items())

    def in_order(self) -> tuple[tuple[str, Mount], ...]:
        return tuple(sorted(self.mounts.items(), key=lambda mount: mount[0].split("/")))
