"""Tells which folders belong to a project: its own, its worktrees', and those below them."""

import os
import re
from pathlib import Path

from superagent.core.project import HOOKS_FOLDER, Project, git_root, project_around
from superagent.export.agents.adapter import NativeCall, path_arguments
from superagent.system.git import Git

# Claude Code removes these worktrees when a session ends, so git no longer lists them.
_CLAUDE_WORKTREE = re.compile(r".*/\.claude/worktrees/[^/]+")


class Checkouts:
    def __init__(self, project: Project, roots: list[Path]) -> None:
        self.project = project
        self.roots = roots
        self._root = str(project.root)
        self._found: dict[str, str] = {}

    def root_of(self, folder: str) -> str:
        """Return the root of the checkout that holds this folder, or "" if it is another project's."""
        if folder not in self._found:
            self._found[folder] = self._find_root(folder)
        return self._found[folder]

    def moved_here(self, call: NativeCall, root: str) -> NativeCall:
        """Return the call as it would be in this checkout, had it not been made in the one at `root`."""
        if not root or root == self._root:
            return call
        args = dict(call.args)
        for key, path in path_arguments(args).items():
            if path == root or path.startswith(f"{root}/"):
                args[key] = self._root + path.removeprefix(root)
        return call._replace(args=args)

    def _find_root(self, folder: str) -> str:
        if not os.path.isabs(folder) or "\0" in folder:
            return ""
        real = Path(os.path.realpath(folder))
        holders = [root for root in self.roots if real.is_relative_to(root)]
        if not holders:
            return ""
        root = max(holders, key=lambda holder: len(holder.parts))
        worktree = _CLAUDE_WORKTREE.match(str(real), pos=len(str(root)))
        if worktree:
            return str(root) + worktree[0]
        if self._is_in_nested_project(real, root):
            return ""
        return str(root)

    def _is_in_nested_project(self, folder: Path, root: Path) -> bool:
        nearest = project_around(folder, self.project.env).root
        if root not in nearest.parents:
            return False
        return os.path.exists(nearest / ".git") or os.path.exists(nearest / HOOKS_FOLDER)


def find_roots(project: Project) -> list[Path]:
    """List the project's root, and the same folder in each other worktree. Raises GitError."""
    roots = [project.root]
    repository = git_root(project.root)
    if repository is None or not _may_have_worktrees(repository):
        return roots
    inside = project.root.relative_to(repository)
    listing = Git(repository, project.env).output("worktree", "list", "--porcelain")
    for line in listing.split(b"\n"):
        if line.startswith(b"worktree "):
            worktree = os.path.realpath(os.fsdecode(line.removeprefix(b"worktree ")))
            roots.append(Path(worktree) / inside)
    return list(dict.fromkeys(roots))


def _may_have_worktrees(repository: Path) -> bool:
    return os.path.isfile(repository / ".git") or os.path.isdir(repository / ".git/worktrees")
