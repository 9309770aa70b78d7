"""The files that the user's repository tracks. They are covered even where an ignore rule matches them."""

import os

from superagent.core.project import Project, git_folder, git_root
from superagent.system.git import Git
from superagent.system.storage import Stamp, stamp


class TrackedPaths:
    def __init__(self, project: Project) -> None:
        self.paths: set[str] = set()  # Files and their folders, relative to the project's root.
        self._project = project
        self._index_stamp: Stamp = None

    def refresh(self) -> set[str]:
        """Read the index if it has changed, and return the paths that came or went. Raises GitError."""
        repository = git_root(self._project.root)
        git_data = git_folder(repository) if repository else None
        index_stamp = stamp(git_data / "index") if git_data else None
        if index_stamp == self._index_stamp:
            return set()
        paths: set[str] = set()
        if index_stamp:
            paths.update(Git(self._project.root, self._project.env).list_files())
        folders = {path.rpartition("/")[0] for path in paths}
        while folders - paths:
            paths |= folders
            folders = set(map(os.path.dirname, folders))
        difference = paths ^ self.paths
        self.paths = paths
        self._index_stamp = index_stamp
        return difference
