"""Keeps this machine's entries out of git: out of `git status`, and out of the files that it tracks."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from superagent.core.project import Project, git_folder, git_root
from superagent.export.changes import Content
from superagent.system.git import Git

_SPECIAL_IN_PATTERN = re.compile(r"([\\*?\[ ])")


def is_tracked(path: Path, project: Project) -> bool:
    """Tell whether git tracks the file that this path leads to. Raises GitError if git cannot say."""
    real_path = Path(os.path.realpath(path))
    repository = git_root(real_path.parent)
    if repository is None or not real_path.exists() or not project.env.which("git"):
        return False
    name = real_path.relative_to(repository)
    return bool(Git(repository, project.env).list_files("--cached", "--", f":(literal){name}"))


def plan_exclusions(project: Project, created: Collection[str]) -> dict[Path, Content]:
    """Return the change to git's private ignore file that lists exactly these files of the project."""
    repository = git_root(project.root)
    git_data = git_folder(repository) if repository else None
    if repository is None or git_data is None or project.is_global:
        return {}
    path = _common_folder(git_data) / "info/exclude"
    old = path.read_bytes() if path.is_file() else b""

    # All worktrees share the file, so each has a block of its own.
    begin = f"# BEGIN superagent export {project.state_folder.name}\n".encode()
    end = b"# END superagent export\n"
    block = b""
    if created:
        patterns = [_pattern(project.root.relative_to(repository) / name) for name in sorted(created)]
        block = begin + b"".join(patterns) + end
    before, found, rest = old.partition(begin)
    new = block + old  # At the top, it needs no line end after the user's last line.
    if found and end in rest:
        new = before + block + rest.partition(end)[2]
    if new == old:
        return {}
    return {path: new}


def _common_folder(git_data: Path) -> Path:
    pointer = git_data / "commondir"
    if not pointer.is_file():
        return git_data
    return (git_data / os.fsdecode(pointer.read_bytes().strip())).resolve()


def _pattern(name: Path) -> bytes:
    escaped = _SPECIAL_IN_PATTERN.sub(r"\\\1", str(name)).replace("\n", "?")
    return os.fsencode(f"/{escaped}\n")
