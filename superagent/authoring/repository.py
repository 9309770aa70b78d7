"""A hook's folder as git sees it."""

import glob
import hashlib
import os
from fnmatch import fnmatchcase
from pathlib import Path

from superagent.authoring.generated import ignore_patterns, source_files
from superagent.core.environment import Environment
from superagent.core.frozen import frozen
from superagent.core.project import Project, git_root
from superagent.core.text import one_line
from superagent.system.git import Git

GIT_SECONDS = 600
INSTALLED_REF = "refs/superagent/installed"

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "safe.bareRepository=explicit",
    "submodule.recurse=false",
    "commit.gpgSign=false",
    "user.name=Superagent",
    "user.email=superagent@localhost",
)
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_NO_LAZY_FETCH": "1",  # A partial clone would fetch with the program that its own config names.
    "LC_ALL": "C",
}

_SUBMODULE_MODE = "160000"
_MAX_LFS_POINTER_BYTES = 1024
_UNWATCHED_TAGS = "Ssh"  # How `git ls-files -v` tags skip-worktree and assume-unchanged files.
# What file managers leave in any folder that they show.
_CLUTTER = (
    ".DS_Store",
    "._*",
    ".localized",
    "Icon\r",
    "Thumbs.db",
    "ehthumbs.db",
    "[Dd]esktop.ini",
    ".directory",
)


def safe_git(folder: Path, env: Environment) -> Git:
    """Return a git that never prompts, and starts no program that the repository names."""
    return Git(folder, env, settings=_SETTINGS, variables=_VARIABLES, timeout=GIT_SECONDS)


def is_clutter(path: str) -> bool:
    """Tell whether this is a file such as .DS_Store, which is nobody's work."""
    name = os.path.basename(path)
    return any(fnmatchcase(name, pattern) for pattern in _CLUTTER)


def disable_filters(repository: Path) -> None:
    """Keep .gitattributes from picking a filter of the user's, which could run a script in the checkout."""
    info = repository / ".git/info"
    info.mkdir(exist_ok=True)
    (info / "attributes").write_text("* -filter\n")


@frozen
class HookFolder:
    """A hook's folder. It may be a repository, lie inside one, or be in none."""

    path: Path
    env: Environment

    @classmethod
    def in_project(cls, project: Project, name: str) -> "HookFolder":
        return cls(project.hooks_folder / name, project.env)

    @property
    def git(self) -> Git:
        return safe_git(self.path, self.env)

    def has_own_repository(self) -> bool:
        return (self.path / ".git").is_dir() and not self.path.is_symlink()

    def tracked_files(self) -> list[str]:
        """Return the files that git tracks. If there are none, return all that are not generated."""
        if git_root(self.path.resolve()):
            tracked = self.git.list_files()
            if tracked:
                return tracked
        return self.files_on_disk()

    def files_on_disk(self) -> list[str]:
        """Return every file that is neither generated nor clutter, without asking git."""
        names = [str(path.relative_to(self.path)) for path in source_files(self.path)]
        return [name for name in names if not is_clutter(name)]

    def untracked_files(self, *, include_ignored: bool) -> list[str]:
        """Return the untracked files, without those that are generated or clutter."""
        # Git anchors a pattern at the top of the repository, which may be the project's.
        real_path = self.path.resolve()
        top = git_root(real_path) or real_path
        anchor = "".join(f"/{glob.escape(part)}" for part in real_path.relative_to(top).parts)

        options = ["--others"]
        for pattern in ignore_patterns(self.path):
            if pattern.startswith("/"):
                pattern = anchor + pattern
            options.append(f"--exclude={pattern}")
        if not include_ignored:
            options.append("--exclude-standard")
        return [name for name in self.git.list_files(*options) if not is_clutter(name)]

    def unfetched_files(self) -> list[str]:
        """Return the submodules and Git LFS files, of which a clone has only the address."""
        unfetched = []
        for entry in self.git.list_files("--stage"):
            details, name = entry.split("\t", 1)
            if details.startswith(_SUBMODULE_MODE) or _is_lfs_pointer(self.path / name):
                unfetched.append(name)
        return unfetched

    def digest(self) -> str:
        """Hash the names and contents of the tracked files."""
        digest = hashlib.sha256()
        for name in sorted(self.tracked_files()):
            content_hash = hashlib.sha256(_content(self.path / name)).digest()
            digest.update(os.fsencode(name) + b"\0" + content_hash)
        return digest.hexdigest()

    async def unsaved_work(self, *, include_untracked: bool) -> str:
        """Describe what deleting the folder would lose. Return "" if all of it can be restored."""
        if not git_root(self.path):
            if self.files_on_disk():
                return "files that no git repository holds"
            return ""

        is_repository = (self.path / ".git").exists()
        if is_repository and await self.configures_a_filter():
            return "a git filter of its own"  # `git status` would run it.

        uncommitted = await self.changed_files()
        if include_untracked:
            uncommitted += self.untracked_files(include_ignored=False)
        if uncommitted:
            return f"uncommitted work ({one_line(', '.join(uncommitted))})"

        if include_untracked:
            ignored = self.untracked_files(include_ignored=True)
            valuable = [name for name in ignored if not name.endswith(".log")]
            if valuable:
                return f"files that git ignores ({one_line(', '.join(valuable))})"

        if is_repository and await self._has_unpushed_commits():
            return "commits or stashes that are not pushed"
        return ""

    async def configures_a_filter(self) -> bool:
        config = await self.git.run("config", "--local", "--includes", "--list")
        return any(line.startswith("filter.") for line in config.split("\n"))

    async def changed_files(self) -> list[str]:
        """Return the tracked files that differ from the last commit."""
        status = await self.git.run("status", "--porcelain", "--untracked-files=no", "--", ".")
        changed = [line[3:] for line in status.splitlines()]
        # `git status` does not look at these files, so they may have changed too.
        for entry in self.git.list_files("-v"):
            tag, name = entry.split(" ", 1)
            if tag in _UNWATCHED_TAGS:
                changed.append(name)
        return [name for name in changed if not is_clutter(name)]

    async def _has_unpushed_commits(self) -> bool:
        commit = await self.git.run("rev-list", "-1", "--all", "--not", "--remotes", "--glob=refs/superagent")
        return bool(commit)


def _is_lfs_pointer(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    if path.stat().st_size >= _MAX_LFS_POINTER_BYTES:
        return False
    return path.read_bytes().startswith(b"version https://git-lfs")


def _content(path: Path) -> bytes:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    if path.is_file():
        return path.read_bytes()
    return b""
