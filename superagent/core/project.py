"""Finds the project, and the folders where Superagent keeps things about it."""

import hashlib
import os
import re
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen

HOOKS_FOLDER = "internal-hooks"
GLOBAL_PREFIX = "~/"


@frozen
class Project:
    root: Path  # A real path.
    start: Path  # Where the user started.
    settings_folder: Path
    env: Environment = field(compare=False, repr=False)
    session_root: Path | None = None  # Where another agent's session began, if it has moved to this worktree.

    @cached_property
    def state_folder(self) -> Path:
        """Private data about this project on this machine: conversations, the journal, approvals."""
        digest = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]
        label = re.sub(r"[^A-Za-z0-9_-]+", "-", self.root.name)[:40]
        return self.settings_folder / "projects" / f"{label}-{digest}"

    @cached_property
    def hooks_folder(self) -> Path:
        return self.root / HOOKS_FOLDER

    @cached_property
    def global_project(self) -> "Project":
        """The settings folder as a project. Its hooks are the global ones, which others call `~/NAME`."""
        return replace(self, root=self.settings_folder.resolve(), session_root=None)

    @property
    def is_global(self) -> bool:
        return self.root == self.global_project.root

    def full_name(self, hook: str) -> str:
        """Return the name by which the user knows a hook of this project's folder."""
        if self.is_global:
            return GLOBAL_PREFIX + hook
        return hook

    def resolve(self, path: str | Path) -> Path:
        """Return the real path that a user or a model means."""
        return Path(os.path.realpath(self.root / self.env.expanduser(path)))

    def contains(self, path: str | Path) -> bool:
        return self.resolve(path).is_relative_to(self.root)

    def display(self, path: Path) -> str:
        """Return the path as the user should see it: from the project, from home, or whole."""
        if path.is_relative_to(self.root) and not self.is_global:
            return str(path.relative_to(self.root))
        if path.is_relative_to(self.env.home):
            return f"~/{path.relative_to(self.env.home)}"
        return str(path)


def is_global_hook(name: str) -> bool:
    """Tell a global hook's name from that of another tool's file in the home folder, which is hidden."""
    return name.startswith(GLOBAL_PREFIX) and not name.startswith(f"{GLOBAL_PREFIX}.")


def find_project(cwd: str | Path | None = None) -> Project:
    """Find the project of this process. `cwd` is the value of `--cwd`."""
    env = Environment.of_process()
    if cwd is None:
        return project_around(_working_folder(env), env)
    root = Path(env.expanduser(cwd)).absolute()
    if not os.path.isdir(root):
        raise ConfigError(f"--cwd: {cwd} is not a folder. Name the project's folder.")
    return project_at(root, env)


def project_at(root: Path, env: Environment) -> Project:
    """Return the project whose root is this absolute path."""
    real_root = root.resolve()
    return Project(real_root, real_root, _settings_folder(env), env)


def project_around(start: Path, env: Environment) -> Project:
    """Return the nearest project that holds this absolute path, or else the folder itself."""
    root = start
    for folder in (start, *start.parents):
        if _is_project_root(folder):
            root = folder
            break
    return Project(root.resolve(), start, _settings_folder(env), env)


def _settings_folder(env: Environment) -> Path:
    folder = env.get("SUPERAGENT_HOME") or "~/.superagent-r"
    return Path(env.expanduser(folder)).absolute()


def _working_folder(env: Environment) -> Path:
    """Inside a symlinked hook, only the shell's own spelling of the folder leads up to the project."""
    try:
        real = Path.cwd()
    except OSError:
        raise ConfigError("The current folder no longer exists. Change to another, or pass --cwd.") from None
    spelled = Path(env.get("PWD", real))
    if HOOKS_FOLDER in spelled.parts and os.path.realpath(spelled) == str(real):
        return spelled
    return real


def _is_project_root(folder: Path) -> bool:
    if folder.parent.name == HOOKS_FOLDER:
        return False
    git_data = git_folder(folder)
    if git_data:
        is_submodule = "modules" in git_data.parts and not (git_data / "commondir").exists()
        return git_data.name == ".git" or not is_submodule
    return (folder / HOOKS_FOLDER).is_dir()


def git_folder(checkout: Path) -> Path | None:
    """Where git keeps this checkout's own data. In a worktree or submodule, `.git` is a file that says."""
    marker = checkout / ".git"
    try:
        target = marker.read_text(errors="replace").removeprefix("gitdir:").strip()
        return (checkout / target).resolve()
    except IsADirectoryError:
        return marker
    except (OSError, ValueError):
        return None


def git_root(folder: Path) -> Path | None:
    for place in (folder, *folder.parents):
        if os.path.exists(place / ".git"):
            return place
    return None


def main_checkout(worktree: Path) -> Path | None:
    """The checkout that a linked worktree belongs to."""
    git_data = git_folder(worktree)
    if git_data is None or git_data.parent.name != "worktrees":
        return None
    # Any archive can hold a `.git` file, so the main checkout must name this worktree too.
    try:
        registered = git_data / (git_data / "gitdir").read_text(errors="replace").strip()
    except OSError:
        return None
    if registered.resolve() != worktree / ".git":
        return None
    return git_data.parents[2]  # Above .git/worktrees/NAME.
