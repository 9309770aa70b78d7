"""Lists the files that git tracks in a hook's folder, with a cache that lasts from run to run."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_folder, git_root
from superagent.system.git import Git, GitError
from superagent.system.storage import Stamp, make_private_folder, stamp, write_json

CACHE_VERSION = 2

# A folder's tracked paths, grouped by their first part: {"a": ["b/c.py"], "d.py": [""]}.
_Listing = dict[str, list[str]]
# For each listed folder, the stamp of git's index and the listing that was made from that index.
_Cache = dict[str, tuple[list[int], _Listing]]


class Tracked(NamedTuple):
    names: list[str]  # Relative to the folder.
    index_path: str
    index_stamp: Stamp
    failure: str = ""  # Why git could not list them. `names` is then the last list that it gave.
    was_cached_empty: bool = False  # The first release stored an empty list, as it did when git failed.


class TrackedFiles:
    """With a repository for each hook, asking git at every start would take seconds, so this caches."""

    def __init__(self, project: Project) -> None:
        self._env = project.env
        self._cache_path = project.state_folder / "tracked-files.json"
        self._cache: _Cache | None = None
        self._unsaved = False
        self._indexes: dict[Path, Path] = {}
        self._failures: dict[Path, str] = {}
        self._cached_empty: dict[str, list[int]] = {}  # With the index's stamp at the time.

    def under(self, folder: Path) -> Tracked | None:
        """Return the tracked files under this folder, or None when it is in no repository."""
        if folder.is_symlink():
            folder = folder.resolve()
        is_repository = os.path.exists(f"{folder}/.git")
        # Hooks that the project tracks share one listing, of the folder above them.
        listed_folder = folder if is_repository else folder.parent
        index = self._index_of(listed_folder)
        if index is None:
            return None
        index_stamp = stamp(index)
        listing = self._listing(listed_folder, list(index_stamp or ()))
        if is_repository:
            names = _all_names(listing)
        else:
            names = [name for name in listing.get(folder.name, []) if name]
        return Tracked(
            names=names,
            index_path=str(index),
            index_stamp=index_stamp,
            failure=self._failures.get(listed_folder, ""),
            was_cached_empty=self._cached_empty.get(str(listed_folder)) == list(index_stamp or ()),
        )

    def save_cache(self) -> None:
        """Store the new listings. From here on, git is asked again where it failed."""
        self._failures.clear()
        if not self._unsaved:
            return
        self._unsaved = False
        with suppress(SuperagentError, OSError):
            make_private_folder(self._cache_path.parent)
            write_json(self._cache_path, {"version": CACHE_VERSION, "listings": self._cache}, new_mode=0o600)

    def _index_of(self, folder: Path) -> Path | None:
        if folder not in self._indexes:
            root = git_root(folder)
            if root is None:
                return None
            git_data = git_folder(root)
            if git_data is None:
                return None
            self._indexes[folder] = git_data / "index"
        return self._indexes[folder]

    def _listing(self, folder: Path, index_stamp: list[int]) -> _Listing:
        if self._cache is None:
            self._cache = self._load_cache()
        cached = self._cache.get(str(folder))
        if cached is not None and cached[0] == index_stamp:
            return cached[1]
        listing: _Listing = {}
        if index_stamp:  # A new repository has no index yet.
            try:
                if folder not in self._failures:
                    listing = self._ask_git(folder)
            except GitError as error:
                self._failures[folder] = str(error)
            if folder in self._failures:
                return cached[1] if cached else {}
            self._unsaved = True
        self._cache[str(folder)] = (index_stamp, listing)
        return listing

    def _ask_git(self, folder: Path) -> _Listing:
        listing: _Listing = {}
        for name in Git(folder, self._env).list_files():
            child, _, rest = name.partition("/")
            listing.setdefault(child, []).append(rest)
        return listing

    def _load_cache(self) -> _Cache:
        with suppress(OSError, ValueError, LookupError, TypeError):
            cache = json.loads(self._cache_path.read_bytes())
            if cache["version"] == CACHE_VERSION:
                return dict(cache["listings"])
            if cache["version"] == 1:
                # Its lists are not used, since an empty one may stand for a failure.
                for folder, (index_stamp, listing) in dict(cache["listings"]).items():
                    if not listing:
                        self._cached_empty[folder] = index_stamp
        return {}


def _all_names(listing: _Listing) -> list[str]:
    names = []
    for child, paths in listing.items():
        for path in paths:
            names.append(f"{child}/{path}".rstrip("/"))
    return names
