"""Finds the remote from which teammates can fetch a hook's current commit."""

from contextlib import suppress
from typing import NamedTuple

from superagent.authoring.repository import HookFolder, safe_git
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import one_line
from superagent.hooks.loading.lock_file import LockEntry, is_valid
from superagent.install.fetching import UnreachableSource
from superagent.install.origins import Origin, is_same_source, local_folder, remote_origin
from superagent.install.staging import Stage
from superagent.system.git import Git, GitError

_DEFAULT_BRANCH = "HEAD"


class Published(NamedTuple):
    entry: LockEntry
    warnings: list[str]


async def remote_names(folder: HookFolder) -> list[str]:
    """Return the remotes of the hook's own repository, with `origin` first."""
    if not folder.has_own_repository():
        return []
    names = (await folder.git.run("remote")).split()
    return sorted(names, key=lambda name: name != "origin")


async def current_commit(folder: HookFolder) -> str:
    """Return the commit that is checked out in the hook's own repository, or "" if it has none."""
    with suppress(GitError):
        output = await folder.git.run("rev-parse", "--verify", "--quiet", "HEAD")
        return output.strip()
    return ""


async def find_published(stage: Stage, folder: HookFolder, old: LockEntry) -> Published:
    """Return the lock entry for the hook as it is now. Raise SuperagentError if no remote has all of it."""
    name = folder.path.name
    alternative = f"Or make it plain files of the project: superagent ih share {name} --in-project"
    problems = []
    uncommitted = await _uncommitted_files(folder)
    if uncommitted:
        raise SuperagentError(
            f'Hook "{name}" has uncommitted changes, which teammates would not get: '
            f"{one_line(', '.join(uncommitted))}\n"
            f"Commit and push them in {stage.project.display(folder.path)}. {alternative}"
        )
    for remote in await remote_names(folder):
        try:
            return await _published_at(stage, folder, remote, old)
        except SuperagentError as error:
            problems.append(str(error))
    raise SuperagentError("\n".join([*problems, alternative]))


async def _uncommitted_files(folder: HookFolder) -> list[str]:
    if await folder.configures_a_filter():  # `git status` would run it.
        raise SuperagentError(
            f'Hook "{folder.path.name}" has a git filter of its own, which teammates would lack. '
            "Take it out of its .git/config, or pass --in-project."
        )
    return await folder.changed_files() + folder.untracked_files(include_ignored=False)


async def _published_at(stage: Stage, folder: HookFolder, remote: str, old: LockEntry) -> Published:
    project = stage.project
    name = folder.path.name
    origin = await _origin_of(project, folder, remote)
    commit = await current_commit(folder)
    not_pushed = SuperagentError(
        f'The current commit of hook "{name}" is not pushed to {origin.public}. '
        f"Run: git -C {project.display(folder.path)} push {remote} HEAD"
    )
    if not commit:
        raise not_pushed

    entry = LockEntry(source=origin.public, commit=commit).with_choices_of(old)
    if old.source and is_same_source(old.source, origin.source, project):
        entry = entry._replace(source=old.source, ref=old.ref)
    warnings = []
    if local_folder(origin.source, project):
        warnings.append(f"{entry.source} is a folder, so `ih sync` works only where that path leads to it.")

    try:
        fetched = await stage.fetch(origin, commit)
    except UnreachableSource:
        refs = await _refs_that_hold(folder.git, remote, commit)
        if not refs:
            raise
        warnings.append(f"{origin.public} could not be reached. It had this commit when git last saw it.")
    except SuperagentError:
        raise not_pushed from None
    else:
        refs = await _refs_that_hold(safe_git(fetched.folder, project.env), "origin", commit)
        staged = await stage.prepare(name, fetched, entry)  # This fails where a teammate's sync would.
        warnings += staged.hook.warnings

    branch = await folder.git.run("branch", "--show-current")
    return Published(entry._replace(ref=_ref_to_follow(refs, entry.ref, branch.strip())), warnings)


async def _origin_of(project: Project, folder: HookFolder, remote: str) -> Origin:
    # Not `git remote get-url`, which applies the user's own `insteadOf` rules. Those can add a token.
    urls = await folder.git.run("config", "--get-all", f"remote.{remote}.url")
    origin = remote_origin(urls.partition("\n")[0], folder.path, project)
    if origin is None:
        raise SuperagentError(
            f'The remote "{remote}" has an address that a lock file cannot hold. Give it an https or ssh '
            f"URL: git -C {project.display(folder.path)} remote set-url {remote} URL"
        )
    return origin


async def _refs_that_hold(git: Git, remote: str, commit: str) -> list[str]:
    prefix = f"refs/remotes/{remote}/"
    listing = await git.run("for-each-ref", "--format=%(refname)", "--contains", commit, prefix)
    return [line.removeprefix(prefix) for line in listing.split()]


def _ref_to_follow(refs: list[str], locked_ref: str, branch: str) -> str:
    """Pick the branch for `ih update` to follow, so that it never goes back to an older version."""
    for ref in (locked_ref, _DEFAULT_BRANCH, branch, *refs):
        if ref in refs and is_valid("ref", ref):
            return "" if ref == _DEFAULT_BRANCH else ref
    return locked_ref
