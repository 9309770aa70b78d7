"""Runs git for installing hooks, so that it asks nothing and starts no program that a repository names."""

import glob
import hashlib
import os
from pathlib import Path

from superagent.authoring.generated import ignore_patterns, own_files
from superagent.core.environment import Environment
from superagent.core.project import git_root
from superagent.core.text import one_line
from superagent.system.git import Git

GIT_SECONDS = 600
INSTALLED_REF = "refs/superagent/installed"

_SUBMODULE_MODE = "160000"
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


def _git(folder: Path) -> Git:
    return Git(folder, Environment.of_process(), _SETTINGS, _VARIABLES, GIT_SECONDS)


async def git(folder: Path, *words: str) -> str:
    return await _git(folder).run(*words)


def list_files(folder: Path, *options: str) -> list[str]:
    return _git(folder).list_files(*options)


def has_own_repository(folder: Path) -> bool:
    return (folder / ".git").is_dir() and not folder.is_symlink()


def switch_filters_off(repository: Path) -> None:
    """Its .gitattributes could pick a filter of the user's, and that could start a script in the checkout."""
    (repository / ".git/info").mkdir(exist_ok=True)
    (repository / ".git/info/attributes").write_text("* -filter\n")


def unfetched_files(folder: Path) -> list[str]:
    """Submodules and files in Git LFS, of which a clone has only the address."""
    listed = [entry.split("\t", 1) for entry in list_files(folder, "--stage")]
    return [name for about, name in listed if about.startswith(_SUBMODULE_MODE) or _is_pointer(folder / name)]


def _is_pointer(path: Path) -> bool:
    is_small = not path.is_symlink() and path.is_file() and path.stat().st_size < 1024
    return is_small and path.read_bytes().startswith(b"version https://git-lfs")


def tracked_files(folder: Path) -> list[str]:
    """Where git tracks none, all that no install or run made."""
    if git_root(folder.resolve()) and (names := list_files(folder)):
        return names
    return [str(path.relative_to(folder)) for path in own_files(folder)]


def untracked_files(folder: Path, *, ignored_too: bool) -> list[str]:
    # Git anchors a pattern at the top of the repository, which may be the project's.
    inside = folder.resolve().relative_to(git_root(folder.resolve()) or folder.resolve())
    anchor = "".join(f"/{glob.escape(part)}" for part in inside.parts)
    generated = (f"--exclude={anchor if each[0] == '/' else ''}{each}" for each in ignore_patterns(folder))
    return list_files(folder, "--others", *generated, *([] if ignored_too else ["--exclude-standard"]))


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(tracked_files(folder)):
        path = folder / name
        data = os.fsencode(os.readlink(path)) if path.is_symlink() else path.is_file() and path.read_bytes()
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data or b"").digest())
    return digest.hexdigest()


async def unsaved_work(folder: Path, *, untracked_too: bool) -> str:
    """What deleting the folder would lose; empty when all of it can be had again."""
    if not git_root(folder):
        return "files that no git repository holds" if any(folder.iterdir()) else ""
    own = (folder / ".git").exists()
    if own and "\nfilter." in "\n" + await git(folder, "config", "--local", "--includes", "--list"):
        return "a git filter of its own"  # `git status` would run it.
    status = await git(folder, "status", "--porcelain", "--untracked-files=no", "--", ".")
    changed = [line[3:] for line in status.splitlines()]
    # `git status` does not look at a file that is marked skip-worktree or assume-unchanged.
    changed += [entry[2:] for entry in list_files(folder, "-v") if entry[0] in "Ssh"]
    if untracked_too:
        changed += untracked_files(folder, ignored_too=False)
    if changed:
        return f"uncommitted work ({one_line(', '.join(changed))})"
    ignored = untracked_files(folder, ignored_too=True) if untracked_too else []
    if ignored := [name for name in ignored if not name.endswith((".log", ".DS_Store"))]:
        return f"files that git ignores ({one_line(', '.join(ignored))})"
    if own and await git(folder, "rev-list", "-1", "--all", "--not", "--remotes", "--glob=refs/superagent"):
        return "commits or stashes that are not pushed"
    return ""
