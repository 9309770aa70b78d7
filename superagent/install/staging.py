"""Gets fetched hooks ready in a folder of their own, where they can be read but nothing loads them."""

import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.dependencies import describe_install
from superagent.authoring.generated import NEVER_SHIPPED, generated_in, ignore_patterns
from superagent.authoring.receipt import write_receipt
from superagent.authoring.repository import INSTALLED_REF, HookFolder, disable_filters
from superagent.core.console import Console, activity
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.core.text import JsonObject
from superagent.hooks.definitions import Hook, Source
from superagent.hooks.formats import FORMATS
from superagent.hooks.formats.claude.plugin_layout import MANIFEST
from superagent.hooks.loading.install_files import SET_ASIDE, undo_log_path
from superagent.hooks.loading.lock_file import LockEntry
from superagent.install.describing import all_details, short_details
from superagent.install.fetching import Fetched, fetch
from superagent.install.finding import Located, locate
from superagent.install.origins import BUILTIN, Origin

_STAGE_PREFIX = ".installing-"
_IN_USE = ".in-use"  # The process that owns a stage holds a lock on this file.


class StagedHook(NamedTuple):
    name: str
    folder: Path
    hook: Hook
    entry: LockEntry
    digest: str
    adopts: bool = False  # The project has these very files already, so they stay.


class Stage:
    """A temporary folder that holds clones, and the hooks that were copied out of them."""

    def __init__(self, project: Project, console: Console, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self._console = console
        self._fetched: dict[tuple[Origin, str], Fetched] = {}

    async def fetch(self, origin: Origin, commit: str = "") -> Fetched:
        """Fetch a source once, however many hooks come from it."""
        key = (origin, commit)
        if key not in self._fetched:
            into = Path(tempfile.mkdtemp(prefix="clone-", dir=self.folder))
            with activity(self._console, f"fetching {origin.public}"):
                self._fetched[key] = await fetch(origin, commit, self.project, into)
        return self._fetched[key]

    async def prepare(self, name: str, fetched: Fetched, entry: LockEntry) -> StagedHook:
        """Copy the hook at `entry.path` into a git repository of its own, and load it."""
        located = locate(fetched.folder, entry.path, entry.source)
        source = located.folder
        folder = HookFolder(self.folder / HOOKS_FOLDER / name, self.project.env)
        await _copy_hook(located, folder, fetched, is_bundled=entry.source.startswith(BUILTIN))
        _refuse_escaping_links(folder, name)

        digest = folder.digest()
        if fetched.commit:
            entry = entry._replace(commit=fetched.commit, digest="")
        else:
            entry = entry._replace(commit="", digest=digest)
        write_receipt(folder, entry, digest)

        hook = self._load(folder.path, entry)
        if fetched.commit:
            hook = _warn_of_unfetched(hook, HookFolder(source, self.project.env))
        return StagedHook(name=name, folder=folder.path, hook=hook, entry=entry, digest=digest)

    def is_in_place(self, staged: StagedHook) -> bool:
        """Tell whether the hook's folder is the project's own, which needs no move."""
        return staged.folder == self.project.hooks_folder / staged.name

    def _load(self, folder: Path, entry: LockEntry) -> Hook:
        stage_as_project = replace(self.project, root=self.folder, start=self.folder)
        source = next(source for source in _discover(stage_as_project) if source.path == folder)
        try:
            list(describe_install(folder))  # This raises for a broken list of dependencies.
            return source.format.load(source, stage_as_project)
        except ConfigError as error:
            problem = str(error).replace(f"{folder}/", "")
            raise ConfigError(f'Hook "{folder.name}" of {entry.source} cannot be loaded. {problem}') from None

    def describe(self, staged: StagedHook, *, whole: bool = True) -> str:
        """Describe what the user would agree to. Unless `whole`, a large hook is summed up."""
        describe = all_details if whole else short_details
        details = describe(staged.hook, staged.folder)
        lines = [_title(staged)]
        for detail in details:
            lines += [f"    {line}" for line in detail.split("\n") if line]
        return "\n".join(lines).replace(str(self.folder), str(self.project.root))


def _discover(project: Project) -> Iterator[Source]:
    for hook_format in FORMATS:
        yield from hook_format.discover(project)


def _warn_of_unfetched(hook: Hook, clone: HookFolder) -> Hook:
    unfetched = clone.unfetched_files()
    if not unfetched:
        return hook
    warning = f"Submodules and Git LFS files are not fetched, so it lacks {', '.join(unfetched)}."
    return replace(hook, warnings=(*hook.warnings, warning))


def _title(staged: StagedHook) -> str:
    title = f"{staged.name}, from {staged.entry.source}"
    if staged.entry.commit:
        title += f" at {staged.entry.commit[:12]}"
    if staged.entry.required:
        title += " (required)"
    return title


@contextmanager
def staging(project: Project, console: Console) -> Iterator[Stage]:
    """Make a stage beside the project's hooks, so that a single rename puts one in place."""
    had_hooks_folder = project.hooks_folder.exists()
    project.hooks_folder.mkdir(exist_ok=True)
    _delete_abandoned_stages(project)
    folder = Path(tempfile.mkdtemp(prefix=_STAGE_PREFIX, dir=project.hooks_folder))
    try:
        (folder / ".gitignore").write_text("*\n")
        with open(folder / _IN_USE, "w") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            yield Stage(project, console, folder)
    finally:
        _delete_stage(folder)
        if not had_hooks_folder:
            with suppress(OSError):  # It stays if a hook was installed.
                project.hooks_folder.rmdir()


def _delete_abandoned_stages(project: Project) -> None:
    if undo_log_path(project).exists():
        return  # The undo needs its stage.
    for path in project.hooks_folder.glob(f"{_STAGE_PREFIX}*/{_IN_USE}"):
        with suppress(OSError), open(path) as marker:
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _delete_stage(path.parent)


def _delete_stage(folder: Path) -> None:
    holds_users_files = any(folder.glob(f"{SET_ASIDE}*"))  # Only after an undo that failed.
    if not holds_users_files:
        shutil.rmtree(folder, ignore_errors=True)


async def _copy_hook(located: Located, target: HookFolder, fetched: Fetched, *, is_bundled: bool) -> None:
    source = located.folder
    is_clone = bool(fetched.commit)
    if is_clone and source == fetched.folder.resolve() and located.manifest is None:
        shutil.copytree(source, target.path, symlinks=True)
        # Under a ref of ours, the source's tags do not pass for unpushed work.
        await target.git.run("fetch", "--quiet", ".", "refs/tags/*:refs/superagent/tags/*")
    else:
        for part in located.parts or ("",):
            if not (target.path / part).exists() and not (source / part).is_symlink():
                _copy_files(source / part, target.path / part, is_clone=is_clone, is_bundled=is_bundled)
        if located.manifest is not None:
            _write_manifest(target.path, located.manifest)
        await _commit_files(target, include_ignored=is_clone)
    await target.git.run("update-ref", INSTALLED_REF, "HEAD")
    excludes = "".join(f"{pattern}\n" for pattern in ignore_patterns(target.path))
    (target.path / ".git/info/exclude").write_text(excludes)


def _write_manifest(folder: Path, manifest: JsonObject) -> None:
    path = folder / MANIFEST
    if path.parent.is_symlink() or path.is_symlink():  # The source must not choose where we write.
        raise SuperagentError(f"{MANIFEST} is behind a link. Replace the link with a folder.")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(manifest, indent=2) + "\n")


def _copy_files(source: Path, target: Path, *, is_clone: bool, is_bundled: bool) -> None:
    def skipped_names(parent: str, names: list[str]) -> list[str]:
        if is_clone:
            return [".git"]
        if is_bundled:
            return [".git", HOOKS_FOLDER, *NEVER_SHIPPED]
        return [".git", HOOKS_FOLDER, *generated_in(Path(parent))]

    shutil.copytree(source, target, symlinks=True, ignore=skipped_names)


async def _commit_files(folder: HookFolder, *, include_ignored: bool) -> None:
    await folder.git.run("init", "--quiet")
    disable_filters(folder.path)
    add = ["-c", f"core.excludesFile={os.devnull}", "add", "--all"]
    if include_ignored:
        add.append("--force")
    await folder.git.run(*add)
    await folder.git.run("commit", "--quiet", "--allow-empty", "--message", "Install the hook")


def _refuse_escaping_links(folder: HookFolder, name: str) -> None:
    real_folder = folder.path.resolve()
    for file in folder.tracked_files():
        target = Path(os.path.realpath(folder.path / file))
        if not target.is_relative_to(real_folder):
            raise SuperagentError(
                f'Hook "{name}" has a link that leads out of its folder: {file}. Replace it with the file.'
            )
