"""Finds the files of a project that a sandbox must hide or protect, wherever in it they are."""

import glob
import os
import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from superagent.core.project import Project
from superagent.permissions.path_patterns import fold_path, is_within, path_touches, spelled_path
from superagent.permissions.protected import AT_ANY_DEPTH

# A folder that changed this recently may change again without a new time.
_SETTLED_NS = 2_000_000_000
_WILDCARDS = re.compile(r"\[[^]]*\]|[*?/\\]")


class _Folder(NamedTuple):
    changed_ns: int
    subfolders: list[str]
    denied: list[str]
    protected: list[str]


class Scan(NamedTuple):
    denied: list[str]
    protected: list[str]


def scan_project(project: Project, patterns: Sequence[str]) -> Scan:
    """Return the paths that the read deny rules match, and those with a protected name."""
    scanner = _scanner(project, tuple(patterns))
    scan = Scan(denied=list(_outside_matches(project, patterns)), protected=[])
    pending = [str(project.root)]
    while pending:
        folder = scanner.read(pending.pop())
        pending += folder.subfolders
        scan.denied.extend(folder.denied)
        scan.protected.extend(folder.protected)
    return scan


def _outside_matches(project: Project, patterns: Sequence[str]) -> Iterator[str]:
    """A rule can also name a place outside the project, or reach one through a symlink."""
    for pattern in patterns:
        path = spelled_path(pattern.removesuffix("/**"), project)
        if os.path.lexists(path):
            yield path
        elif not is_within(path, str(project.root)) and not path.startswith("/**"):
            yield from glob.iglob(path, recursive=True, include_hidden=True)


class _Scanner:
    """Lists a folder again only after it has changed."""

    def __init__(self, project: Project, patterns: tuple[str, ...]) -> None:
        self._project = project
        # The text that a path must hold to match, since the real test is slow.
        self._texts = {pattern: _last_plain_text(pattern) for pattern in patterns}
        self._folders: dict[str, _Folder] = {}

    def read(self, path: str) -> _Folder:
        try:
            changed_ns = os.stat(path).st_ctime_ns
            known = self._folders.get(path)
            if known and known.changed_ns == changed_ns:
                return known
            folder = self._list(path, changed_ns)
        except FileNotFoundError:
            return _Folder(0, [], [], [])
        except OSError:  # It cannot be listed now, but a command could make it readable.
            return _Folder(0, [], denied=[path], protected=[])
        if time.time_ns() - changed_ns > _SETTLED_NS:
            self._folders[path] = folder
        return folder

    def _list(self, path: str, changed_ns: int) -> _Folder:
        folder = _Folder(changed_ns, [], [], [])
        with os.scandir(path) as entries:
            for entry in entries:
                if self._is_denied(entry.path):
                    folder.denied.append(entry.path)
                    continue
                if entry.name.lower() in AT_ANY_DEPTH and "/node_modules/" not in entry.path:
                    folder.protected.append(entry.path)
                if entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                    folder.subfolders.append(entry.path)
        return folder

    def _is_denied(self, path: str) -> bool:
        if not self._texts:
            return False
        folded = fold_path(path)
        for pattern, text in self._texts.items():
            if text in folded and path_touches(pattern, path, self._project):
                return True
        return False


def _last_plain_text(pattern: str) -> str:
    texts = [text for text in _WILDCARDS.split(fold_path(pattern)) if text.strip(".~")]
    return texts[-1] if texts else ""


_scanner = lru_cache(maxsize=8)(_Scanner)
