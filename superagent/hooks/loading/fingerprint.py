"""Hashes a hook's content: its config, the scripts that it names, and its files that git tracks."""

import hashlib
import json
import os
import time
from functools import cached_property
from pathlib import Path

from superagent.core.frozen import frozen
from superagent.core.project import Project, main_checkout
from superagent.hooks.definitions import Hook
from superagent.hooks.loading.tracked_files import TrackedFiles
from superagent.hooks.scripts import code_files
from superagent.system.storage import Stamp, stamp


@frozen
class Fingerprint:
    """A hook's files at one moment."""

    hashes: dict[str, str]  # By path from the project, so that two checkouts compare.
    paths: dict[str, str]  # Where each of those files is.
    stamps: dict[str, Stamp]  # Of those files, and of git's index.
    taken_ns: int
    failure: str = ""  # Why git could not list the hook's files. Its code files then stand in for those.

    @property
    def digest(self) -> str:
        return _digest(self.hashes)

    def is_touched(self) -> bool:
        """Whether a file may have changed. This reads no file's content, so it is cheap."""
        return any(stamp(path) != old for path, old in self.stamps.items())

    def covers(self, real_path: Path) -> bool:
        """Whether this is one of the hook's files."""
        return any(
            path.endswith(real_path.name) and Path(path).resolve() == real_path for path in self.stamps
        )


class FingerprintReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._prefix = f"{project.root}/"
        self._tracked_files = TrackedFiles(project)

    def read(self, hook: Hook) -> Fingerprint:
        """Take the fingerprint of a hook's files as they are now."""
        taken_ns = time.time_ns()
        paths = [str(path) for path in (*hook.configs, *hook.scripts)]
        stamps: dict[str, Stamp] = {}
        failure = ""
        if hook.folder:
            tracked = self._tracked_files.under(hook.folder)
            if tracked:
                stamps[tracked.index_path] = tracked.index_stamp
                paths += [f"{hook.folder}/{name}" for name in tracked.names]
                failure = tracked.failure
            if failure:
                paths += [str(path) for path in code_files(hook.folder)]
        # The stamps come first, so that a write during the hashing shows as a touch.
        stamps |= {path: stamp(path) for path in paths}
        named_paths = self._by_name(hook, paths)
        hashes = {name: _hash(path) for name, path in named_paths.items()}
        return Fingerprint(hashes, named_paths, stamps, taken_ns, failure)

    def has_digest(self, hook: Hook, digest: str) -> bool:
        """Whether a stored digest is that of the hook's files, whichever release stored it."""
        return digest == self.read(hook).digest or digest == self.first_release_digest(hook)

    def first_release_digest(self, hook: Hook) -> str:
        """Return the digest that the first release would take now. It covered a different set of files."""
        from superagent.hooks.loading.first_release import first_release_scripts

        paths = [str(path) for path in (*hook.configs, *first_release_scripts(hook))]
        if hook.folder:
            tracked = self._tracked_files.under(hook.folder)
            if tracked and not tracked.was_cached_empty:
                paths += [f"{hook.folder}/{name}" for name in tracked.names]
        return _digest({path.removeprefix(self._prefix): _hash(path) for path in set(paths)})

    def changes(self, old: Fingerprint, new: Fingerprint) -> set[Path]:
        """Return the files that changed. One that git only began or ceased to track is no change."""
        paths = old.paths | new.paths
        return {Path(path) for name, path in paths.items() if self._has_changed(name, path, old, new)}

    def save_cache(self) -> None:
        self._tracked_files.save_cache()

    def _by_name(self, hook: Hook, paths: list[str]) -> dict[str, str]:
        """Give each file the name that it has in the project which the hook belongs to."""
        global_project = self._project.global_project
        if hook.folder and hook.folder.parent == global_project.hooks_folder:
            # One record serves every project, so no project's files can be part of it.
            own_paths = [path for path in paths if path.startswith(f"{hook.folder}/")]
            return {path.removeprefix(f"{global_project.root}/"): path for path in own_paths}
        prefixes = [self._prefix]
        for prefix in self._lender_prefixes:
            if hook.configs and str(hook.configs[0]).startswith(prefix):
                prefixes.append(prefix)
        prefixes.sort(key=len, reverse=True)  # One checkout may be inside another.
        return {_without_prefix(path, prefixes): path for path in paths}

    @cached_property
    def _lender_prefixes(self) -> list[str]:
        roots = (self._project.session_root, main_checkout(self._project.root))
        return [f"{root}/" for root in roots if root]

    def _has_changed(self, name: str, path: str, old: Fingerprint, new: Fingerprint) -> bool:
        if name in old.hashes:
            new_hash = new.hashes.get(name) or _hash(path)
            return new_hash != old.hashes[name]
        file_stamp = stamp(path)
        if file_stamp is None:
            return False
        changed_ns = file_stamp[1]
        return changed_ns >= old.taken_ns


def _without_prefix(path: str, prefixes: list[str]) -> str:
    for prefix in prefixes:
        if path.startswith(prefix):
            return path.removeprefix(prefix)
    return path


def _digest(hashes: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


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
