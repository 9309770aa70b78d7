"""A hook's content: its config, the scripts that it names, and its files that git tracks."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import Project, git_folder, git_root
from superagent.hooks.definitions import Hook
from superagent.system.git import Git, GitError
from superagent.system.storage import Stamp, make_private_folder, stamp, write_json

CACHE_VERSION = 1


@dataclass(frozen=True)
class Fingerprint:
    hashes: dict[str, str]  # By path from the project, so that two checkouts compare.
    stamps: dict[str, Stamp]  # Of those files, and of git's index.
    taken_ns: int

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.hashes, sort_keys=True).encode()).hexdigest()

    def is_touched(self) -> bool:
        return any(stamp(path) != old for path, old in self.stamps.items())


class FingerprintReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._prefix = f"{project.root}/"
        self._cache_path = project.state_folder / "tracked-files.json"
        self._listings: dict[str, tuple[list[int], dict[str, list[str]]]] | None = None
        self._indexes: dict[Path, Path] = {}
        self._unsaved = False

    def read(self, hook: Hook) -> Fingerprint:
        taken = time.time_ns()
        paths = [str(path) for path in (*hook.configs, *hook.scripts)]
        stamps: dict[str, Stamp] = {}
        if hook.folder and (found := self._tracked(hook.folder)):
            index, index_stamp, names = found
            stamps[index] = index_stamp
            paths += [f"{hook.folder}/{name}" for name in names]
        stamps |= {path: stamp(path) for path in paths}
        return Fingerprint(
            {path.removeprefix(self._prefix): _hash(path) for path in set(paths)}, stamps, taken
        )

    def changes(self, old: Fingerprint, new: Fingerprint) -> set[Path]:
        """A file that lay there all along is no change when git begins, or ceases, to track it."""

        def differs(name: str) -> bool:
            path = os.path.join(self._prefix, name)
            if name in old.hashes:
                return old.hashes[name] != (new.hashes.get(name) or _hash(path))
            status = stamp(path)
            return status is not None and status[1] >= old.taken_ns

        return {self._project.root / name for name in old.hashes.keys() | new.hashes.keys() if differs(name)}

    def save_cache(self) -> None:
        """With a repository for each hook, asking git at every start would take seconds."""
        if self._unsaved:
            self._unsaved = False
            with suppress(SuperagentError, OSError):
                make_private_folder(self._cache_path.parent)
                write_json(
                    self._cache_path, {"version": CACHE_VERSION, "listings": self._listings}, new_mode=0o600
                )

    def _tracked(self, folder: Path) -> tuple[str, Stamp, list[str]] | None:
        """Git's index, its stamp, and the files under the folder that it lists."""
        real = folder.resolve() if folder.is_symlink() else folder
        # Hooks that the project tracks share one listing, of the folder above them.
        own_repository = os.path.exists(f"{real}/.git")
        listed = real if own_repository else real.parent
        if listed not in self._indexes:
            if not (git_data := (root := git_root(listed)) and git_folder(root)):
                return None
            self._indexes[listed] = git_data / "index"
        index = str(self._indexes[listed])
        index_stamp = stamp(index)
        by_child = self._listing(listed, list(index_stamp or ()))
        if own_repository:
            names = [f"{child}/{rest}".rstrip("/") for child, rests in by_child.items() for rest in rests]
        else:
            names = [rest for rest in by_child.get(real.name, []) if rest]
        return index, index_stamp, names

    def _listing(self, folder: Path, index_stamp: list[int]) -> dict[str, list[str]]:
        if self._listings is None:
            self._listings = self._load_cache()
        known = self._listings.get(str(folder))
        if known is None or known[0] != index_stamp:
            by_child: dict[str, list[str]] = {}
            for name in _ls_files(Git(folder, self._project.env)) if index_stamp else ():
                child, _, rest = name.partition("/")
                by_child.setdefault(child, []).append(rest)
            known = self._listings[str(folder)] = index_stamp, by_child
            self._unsaved = self._unsaved or bool(index_stamp)
        return known[1]

    def _load_cache(self) -> dict[str, tuple[list[int], dict[str, list[str]]]]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            cache = json.loads(self._cache_path.read_bytes())
            if cache["version"] == CACHE_VERSION:
                return dict(cache["listings"])
        return {}


def _ls_files(git: Git) -> list[str]:
    try:
        return git.list_files()
    except GitError:
        return []


def _hash(path: str) -> str:
    if not os.path.isfile(path):
        return "absent"
    try:
        with open(path, "rb", buffering=0) as file:
            digest = hashlib.sha256()
            while block := file.read(2**16):
                digest.update(block)
            return digest.hexdigest()
    except OSError:
        return "unreadable"
