"""Reads the SOURCE of `/ih add`, and fetches it. None of its code runs."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.repository import git, switch_filters_off
from superagent.authoring.shipped import shipped
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.hooks.loading.lock_file import is_valid
from superagent.system.git import GitError

BUILTIN = "builtin:"
FORMS = "Use gh:owner/repo, a git URL, a folder or builtin:NAME."

_GITHUB = re.compile(r"gh:(\w[\w-]*/[\w.-]+?)(?:\.git)?/?")
# With a scheme, as user@host:path, or as host:owner/repo. Git would take a leading - for an option.
_URL = re.compile(r"(?:https?|ssh|git|file)://(?!-)\S.*|\w[\w.-]*@\w[\w.-]*:(?![:-])\S+|\w[\w.-]+:\w\S*/\S+")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class Origin(NamedTuple):
    source: str
    ref: str = ""

    @property
    def public(self) -> str:
        """The source as it may be shown and committed: an https address can hold a token."""
        return _CREDENTIALS.sub("", self.source, 1) if self.source.startswith("http") else self.source


class Fetched(NamedTuple):
    folder: Path
    commit: str = ""  # With one, the folder is a clone of our own.


def read_origin(text: str, project: Project) -> Origin:
    """A folder is named from where the user stands, and kept as the way to it from the project."""
    if text.startswith(("gh:", BUILTIN)) or _URL.fullmatch(text):
        host = re.match(r"\w+://[^/]*|[^:]*:", text)
        at = re.compile("(?<!/)@").search(text, host.end() if host else 0)
        return checked(Origin(text[: at.start()], text[at.end() :]) if at else Origin(text))
    for end in (len(text), *(at.start() for at in re.finditer("@", text))):
        path = os.path.expanduser(text[:end])
        if path and os.path.isdir(folder := os.path.abspath(project.start / path)):
            inside = Path(folder).is_relative_to(project.root) or not os.path.isabs(path)
            source = os.path.relpath(folder, project.root) if inside else folder
            return checked(Origin(source if source[0] in "./" else f"./{source}", text[end + 1 :]))
    advice = ""
    if text in _bundled():
        advice = f" Did you mean {BUILTIN}{text}?"
    elif _GITHUB.fullmatch(f"gh:{text}"):
        advice = f" Did you mean gh:{text}?"
    raise ConfigError(f'"{text}" is no folder and no address. {FORMS}{advice}')


def checked(origin: Origin) -> Origin:
    if not is_valid("source", origin.source):
        raise ConfigError(f"The source has a control character in it. {FORMS}")
    if not is_valid("ref", origin.ref):
        raise ConfigError(f'"{origin.ref}" cannot be a ref. Name a branch, a tag or a commit.')
    return origin


def repository_name(origin: Origin, project: Project) -> str:
    source = str((project.root / origin.source).resolve()) if origin.source[0] == "." else origin.source
    return re.split("[/:]", source.rstrip("/").removesuffix("/.git").removesuffix(".git"))[-1]


def local_folder(source: str, project: Project) -> Path | None:
    if source.startswith(BUILTIN):
        if (name := source.removeprefix(BUILTIN)) not in (names := _bundled()):
            advice = did_you_mean(name, names) or f" There are {', '.join(names)}."
            raise SuperagentError(f'No bundled hook is named "{name}".{advice}')
        return shipped(HOOKS_FOLDER) / name
    if source.startswith("gh:") or _URL.fullmatch(source):
        return None
    if not os.path.isdir(project.root / source):
        raise SuperagentError(f'The source "{source}" is no folder here, and no address. {FORMS}')
    return (project.root / source).resolve()


def _bundled() -> list[str]:
    return sorted(path.parent.name for path in shipped(HOOKS_FOLDER).glob("*/hook.json"))


async def fetch(origin: Origin, commit: str, project: Project, into: Path) -> Fetched:
    """At `commit`, else at the origin's ref, else at its default branch."""
    folder = local_folder(origin.source, project)
    if folder and not await _has_commits(folder):
        if origin.ref or commit:
            raise SuperagentError(
                f'{origin.public} is no git repository, so it has no "{commit or origin.ref}".'
            )
        return Fetched(folder)
    address = str(folder) if folder else _address(origin.source)
    try:
        options = ("--quiet", "--no-checkout", "--no-local", "--origin=origin")
        await git(into.parent, "clone", *options, "--", address, str(into))
    except GitError as error:
        shutil.rmtree(into, ignore_errors=True)
        raise SuperagentError(
            f"{origin.public} could not be cloned. Check the address, and that git may read it without a "
            f"password prompt.\n{_CREDENTIALS.sub('', str(error))}"
        ) from None
    commit = await _resolve(into, origin, commit)
    switch_filters_off(into)
    await git(into, "checkout", "--quiet", "--detach", commit)
    return Fetched(into, commit)


def _address(source: str) -> str:
    if not source.startswith("gh:"):
        return source
    if not (named := _GITHUB.fullmatch(source)):
        raise ConfigError(
            f'"{source}" names no repository. Write gh:owner/repo, and pick hooks with --names.'
        )
    return f"https://github.com/{named[1]}.git"


async def _has_commits(folder: Path) -> bool:
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or ((folder / ".git").exists() and bool(await git(folder, "rev-list", "-1", "--all")))


async def _resolve(clone: Path, origin: Origin, commit: str) -> str:
    wanted = commit or origin.ref or "HEAD"
    # A branch can be named like a commit, so a locked commit is looked up only as itself.
    for name in [commit] if commit else [f"refs/remotes/origin/{wanted}", wanted]:
        with suppress(GitError):
            return await _commit_of(clone, name, commit)
    with suppress(GitError):  # Such as a pull request's head, which no branch holds.
        await git(clone, "fetch", "--quiet", "origin", wanted)
        return await _commit_of(clone, "FETCH_HEAD", commit)
    if commit:
        raise SuperagentError(
            f"{origin.public} has no commit {commit}. Push it, or lock another with `ih update`."
        )
    if origin.ref:
        raise SuperagentError(
            f'{origin.public} has no branch, tag or commit "{origin.ref}". Name one that it has.'
        )
    raise SuperagentError(f"{origin.public} has no default branch. Name a branch: {origin.public}@BRANCH")


async def _commit_of(clone: Path, name: str, locked: str) -> str:
    found = (await git(clone, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")).strip()
    if locked and found != locked:
        raise GitError(f"{name} is {found}")
    return found
