"""Fetches a source at one commit. None of its code runs."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.repository import disable_filters, safe_git
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.install.origins import CREDENTIALS, Origin, clone_url, local_folder
from superagent.system.git import Git, GitError


class UnreachableSource(SuperagentError):
    """The source could not be cloned at all."""


class Fetched(NamedTuple):
    folder: Path
    commit: str = ""  # If set, the folder is our own clone. Otherwise it is the source itself.


async def fetch(origin: Origin, commit: str, project: Project, into: Path) -> Fetched:
    """Check out `commit`, or else the origin's ref, or else its default branch."""
    folder = local_folder(origin.source, project)
    if folder and not await _has_commits(folder, project.env):
        revision = commit or origin.ref
        if revision:
            raise SuperagentError(f'{origin.public} is no git repository, so it has no "{revision}".')
        return Fetched(folder)

    address = str(folder) if folder else clone_url(origin.source)
    await _clone(origin, address, into, project.env)
    git = safe_git(into, project.env)
    resolved = await _resolve(git, origin, commit)
    disable_filters(into)
    await git.run("checkout", "--quiet", "--detach", resolved)
    return Fetched(into, resolved)


async def _has_commits(folder: Path, env: Environment) -> bool:
    is_bare_repository = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    if is_bare_repository:
        return True
    if not (folder / ".git").exists():
        return False
    return bool(await safe_git(folder, env).run("rev-list", "-1", "--all"))


async def _clone(origin: Origin, address: str, into: Path, env: Environment) -> None:
    options = ("--quiet", "--no-checkout", "--no-local", "--origin=origin")
    try:
        await safe_git(into.parent, env).run("clone", *options, "--", address, str(into))
    except GitError as error:
        shutil.rmtree(into, ignore_errors=True)
        cause = CREDENTIALS.sub("", str(error).replace(origin.source, origin.public))
        raise UnreachableSource(
            f"{origin.public} could not be cloned. Check the address, and that git may read it without a "
            f"password prompt.\n{cause}"
        ) from None


async def _resolve(git: Git, origin: Origin, locked_commit: str) -> str:
    """Return the full id of the commit to check out."""
    wanted = locked_commit or origin.ref or "HEAD"
    candidates = [wanted]
    # A branch can be named like a commit, so a locked commit is looked up only as itself.
    if not locked_commit:
        candidates.insert(0, f"refs/remotes/origin/{wanted}")
    for revision in candidates:
        with suppress(GitError):
            return await _commit_id(git, revision, locked_commit)

    # A clone lacks what no branch holds, such as a pull request's head.
    with suppress(GitError):
        await git.run("fetch", "--quiet", "origin", wanted)
        return await _commit_id(git, "FETCH_HEAD", locked_commit)

    if locked_commit:
        raise SuperagentError(
            f"{origin.public} has no commit {locked_commit}. Push it, or lock another with `ih update`."
        )
    if origin.ref:
        raise SuperagentError(
            f'{origin.public} has no branch, tag or commit "{origin.ref}". Name one that it has.'
        )
    raise SuperagentError(f"{origin.public} has no default branch. Name a branch: {origin.public}@BRANCH")


async def _commit_id(git: Git, revision: str, locked_commit: str) -> str:
    output = await git.run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    commit = output.strip()
    if locked_commit and commit != locked_commit:
        raise GitError(f"{revision} is {commit}")
    return commit
