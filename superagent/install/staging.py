"""Gets fetched hooks ready in a folder of their own, where they can be read but nothing loads them."""

import os
import re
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
from superagent.authoring.repository import (
    INSTALLED_REF,
    digest_of,
    git,
    switch_filters_off,
    tracked_files,
    unfetched_files,
)
from superagent.core.console import Console, activity
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.hooks.definitions import Action, Hook, Program
from superagent.hooks.formats import FORMATS
from superagent.hooks.formats.native import MANIFEST
from superagent.hooks.loading.lock_file import LockEntry
from superagent.install.origins import BUILTIN, Fetched, Origin, fetch

_MARKERS = (MANIFEST, ".claude-plugin/plugin.json", "hooks/hooks.json")
_SHELVES = (HOOKS_FOLDER, "hooks", "plugins", ".")


class Staged(NamedTuple):
    name: str
    folder: Path
    hook: Hook
    locked: LockEntry
    digest: str


class Stage:
    def __init__(self, project: Project, console: Console, folder: Path) -> None:
        self.project, self.folder, self._console = project, folder, console
        self._fetched: dict[tuple[Origin, str], Fetched] = {}

    async def fetch(self, origin: Origin, commit: str = "") -> Fetched:
        if (origin, commit) not in self._fetched:
            into = Path(tempfile.mkdtemp(prefix="clone-", dir=self.folder))
            with activity(self._console, f"fetching {origin.public}"):
                self._fetched[origin, commit] = await fetch(origin, commit, self.project, into)
        return self._fetched[origin, commit]

    async def prepare(self, name: str, fetched: Fetched, locked: LockEntry) -> Staged:
        """The hook at `locked.path`, as a git repository of its own."""
        there, folder = (fetched.folder / locked.path).resolve(), self.folder / HOOKS_FOLDER / name
        if not there.is_relative_to(fetched.folder.resolve()) or not is_hook(there):
            raise SuperagentError(f'{locked.source} holds no hook at "{locked.path or "."}".')
        await _copy(there, folder, fetched, is_bundled=locked.source.startswith(BUILTIN))
        _refuse_links_out(folder, name)
        digest = digest_of(folder)
        locked = locked._replace(commit=fetched.commit, digest="" if fetched.commit else digest)
        write_receipt(folder, locked, digest)
        hook = self._load(folder, locked)
        if fetched.commit and (absent := unfetched_files(there)):
            warning = f"Submodules and Git LFS files are not fetched, so it lacks {', '.join(absent)}."
            hook = replace(hook, warnings=(*hook.warnings, warning))
        return Staged(name, folder, hook, locked, digest)

    def _load(self, folder: Path, locked: LockEntry) -> Hook:
        staged = replace(self.project, root=self.folder, start=self.folder)
        source = next(found for each in FORMATS for found in each.discover(staged) if found.path == folder)
        try:
            list(describe_install(folder))  # It raises for a broken list of dependencies.
            return source.format.load(source, staged)
        except ConfigError as error:
            problem = str(error).replace(f"{folder}/", "")
            raise ConfigError(
                f'Hook "{folder.name}" of {locked.source} cannot be loaded. {problem}'
            ) from None

    def describe(self, staged: Staged) -> str:
        """All that the user would agree to, uncut."""
        locked, hook = staged.locked, staged.hook
        at = f" at {locked.commit[:12]}" if locked.commit else ""
        lines = [
            hook.description,
            *describe_install(staged.folder),
            *(f"tool {each.name} runs: {_in_full(each.action)}" for each in hook.tools),
            *(f"/{each.name} runs: {_in_full(each.action)}" for each in hook.commands),
            *(f"on {each.event} runs: {_in_full(each.action)}" for each in hook.handlers),
            *(f"skill {each.name}" for each in hook.skills),
            *(f"! {warning}" for warning in hook.warnings),
        ]
        body = (f"    {line}" for text in dict.fromkeys(lines) for line in text.split("\n") if line)
        title = f"{staged.name}, from {locked.source}{at}{' (required)' if locked.required else ''}"
        return "\n".join([title, *body]).replace(str(self.folder), str(self.project.root))


def _in_full(action: Action) -> str:
    if not isinstance(action, Program):
        return str(action)
    folders = (str(action.cwd), str(action.hook_folder))
    own = [f"{name}={value}" for name, value in action.env.items() if value not in folders]
    return f"{action}  (with {' '.join(own)})" if own else str(action)


@contextmanager
def staging(project: Project, console: Console) -> Iterator[Stage]:
    """Beside the hooks, so that one is put in place by a single rename."""
    existed = project.hooks_folder.exists()
    project.hooks_folder.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=".installing-", dir=project.hooks_folder))
    try:
        (folder / ".gitignore").write_text("*\n")
        yield Stage(project, console, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                project.hooks_folder.rmdir()


def is_hook(folder: Path) -> bool:
    return any(os.path.isfile(folder / marker) for marker in _MARKERS)


def hooks_in(folder: Path, own_name: str) -> dict[str, str]:
    """The path of each hook by its name. A hook at the top is named after its source."""
    if is_hook(folder):
        return {re.sub(r"[^A-Za-z0-9_-]+", "-", own_name).strip("-_") or "hook": ""}
    children = (child for shelf in reversed(_SHELVES) for child in folder.glob(f"{shelf}/[!.]*"))
    return dict(
        sorted({child.name: str(child.relative_to(folder)) for child in children if is_hook(child)}.items())
    )


async def _copy(there: Path, folder: Path, fetched: Fetched, *, is_bundled: bool) -> None:
    def left_out(parent: str, names: list[str]) -> list[str]:
        generated = NEVER_SHIPPED if is_bundled else generated_in(Path(parent))
        return [".git"] if fetched.commit else [".git", HOOKS_FOLDER, *generated]

    if fetched.commit and there == fetched.folder.resolve():
        shutil.copytree(there, folder, symlinks=True)
        # Kept by a ref of ours, the source's tags do not pass for unpushed work.
        await git(folder, "fetch", "--quiet", ".", "refs/tags/*:refs/superagent/tags/*")
    else:
        shutil.copytree(there, folder, symlinks=True, ignore=left_out)
        await git(folder, "init", "--quiet")
        switch_filters_off(folder)
        forced = ["--force"] if fetched.commit else []
        await git(folder, "-c", f"core.excludesFile={os.devnull}", "add", "--all", *forced)
        await git(folder, "commit", "--quiet", "--allow-empty", "--message", "Install the hook")
    await git(folder, "update-ref", INSTALLED_REF, "HEAD")
    (folder / ".git/info/exclude").write_text("".join(f"{each}\n" for each in ignore_patterns(folder)))


def _refuse_links_out(folder: Path, name: str) -> None:
    for file in tracked_files(folder):
        if not Path(os.path.realpath(folder / file)).is_relative_to(folder.resolve()):
            raise SuperagentError(
                f'Hook "{name}" has a link that leads out of its folder: {file}. Replace it with the file.'
            )
