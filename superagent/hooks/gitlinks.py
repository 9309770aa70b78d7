"""Finds hooks that were committed as a link to their repository, which a clone gets as an empty folder."""

import os
from pathlib import PurePosixPath

from superagent.core.project import Project, git_root
from superagent.system.git import Git, GitError

_GITLINK_MODE = "160000"
_NO_MATCH = 1  # The exit code of `git config` when no key matches.


def stray_gitlinks(project: Project) -> list[str]:
    """Return the names of the hook folders that the index records as gitlinks, and that are no submodules.

    This runs git, so keep it off the normal path. Raises GitError when git fails.
    """
    repository = git_root(project.root)
    if repository is None:
        return []
    git = Git(repository, project.env)
    hooks_folder = PurePosixPath(project.hooks_folder.relative_to(repository))
    links = []
    for entry in git.list_files("--stage", "--", f":(literal){hooks_folder}"):
        details, _, path = entry.partition("\t")
        if details.startswith(_GITLINK_MODE):
            links.append(PurePosixPath(path))
    if not links:
        return []
    strays = set(links) - _submodule_paths(git)
    return sorted(path.name for path in strays if path.parent == hooks_folder)


def gitlink_problem(name: str) -> str:
    """Return the cause and the fix, in words that suit both the hook's author and a teammate."""
    return (
        f'Hook "{name}" was added to git as a link to its own repository (a gitlink), '
        "so a clone gets an empty folder in place of its files. "
        f"Its author must run `superagent ih share {name}`, then commit and push."
    )


def _submodule_paths(git: Git) -> set[PurePosixPath]:
    if not (git.folder / ".gitmodules").is_file():
        return set()
    try:
        listing = git.output(
            "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"
        )
    except GitError as error:
        if error.result.exit_code == _NO_MATCH:
            return set()
        raise
    entries = os.fsdecode(listing).split("\0")
    return {PurePosixPath(entry.partition("\n")[2]) for entry in entries if entry}
