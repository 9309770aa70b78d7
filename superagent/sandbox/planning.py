"""Turns rights into a sandbox. What is hidden or protected here wins over any right."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from superagent.core.project import Project, main_checkout
from superagent.permissions.path_patterns import is_within
from superagent.permissions.protected import named_places, real_places
from superagent.permissions.rules import Rule
from superagent.sandbox.places import SYSTEM_FOLDERS, credential_paths, forbidden_folders, socket_paths
from superagent.sandbox.probe import SandboxUnavailable, find_bubblewrap
from superagent.sandbox.scanning import Scan, scan_project
from superagent.sandbox.view import Mount, Sandbox, View, exists

MAX_MOUNTS = 2_000  # bubblewrap takes 9,000 arguments.

_SUBMODULE_PATH = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)


class Limits(NamedTuple):
    """What the project's rules and hooks keep from every sandbox."""

    deny: Sequence[Rule] = ()
    protected: Iterable[Path] = ()


def base_view(project: Project, *, whole_system: bool = False) -> View:
    """Show the system's folders, or else everything, and give it a temporary folder of its own."""
    view = View()
    view.add("/tmp", Mount.SCRATCH)
    if whole_system:
        view.add("/", Mount.READ)
        view.add("/var/tmp", Mount.SCRATCH)
        view.show([project.env.home])
        return view
    for folder in SYSTEM_FOLDERS:
        view.add(folder, Mount.READ)
    if os.path.realpath(project.env.home) != "/":
        view.add(project.env.home, Mount.EMPTY)
    return view


def show_project(view: View, project: Project, kind: Mount) -> None:
    view.add(project.root, kind)
    main_root = main_checkout(project.root)
    if main_root:  # A worktree keeps its git data there.
        view.show([main_root / ".git"])


def finish(
    view: View, project: Project, limits: Limits, *, network: bool, granted: Iterable[str] = ()
) -> Sandbox:
    """Apply what holds in every sandbox. A credential stays readable only if it is in `granted` by name."""
    real_grants = {os.path.realpath(path) for path in granted}
    credentials = filter(exists, credential_paths(project))
    view.hide(path for path in credentials if os.path.realpath(path) not in real_grants)
    view.hide(forbidden_folders(project))
    if network:
        view.show(["/etc/resolv.conf"])  # It is often a link into /run.

    root = str(project.root)
    writes_project = any(
        kind is Mount.WRITE and (is_within(path, root) or is_within(root, path))
        for path, kind in view.mounts.items()
    )
    read_rules = [rule for rule in limits.deny if rule.tool.lower() == "read_file"]
    scan = Scan([], [])
    if writes_project or read_rules:
        scan = scan_project(project, [rule.pattern or "*" for rule in read_rules])
    for path in scan.denied:
        _hide_with_all_below(view, path)
    view.hide(socket_paths(project))

    protected: list[str] = []
    if writes_project:
        protected = [*scan.protected, *_protected_paths(project, named_places(project), limits)]
    elif _writes_elsewhere(view, project):  # A protected name may be a symlink to there.
        names = os.listdir(root)
        present = [path for path in named_places(project) if path.parts[len(project.root.parts)] in names]
        protected = list(_protected_paths(project, present, limits))
    return protect(view, project, protected, network=network)


def protect(view: View, project: Project, paths: Iterable[str], *, network: bool) -> Sandbox:
    """Make these paths read-only, whether they exist or not, and return the finished sandbox."""
    links = {}
    absent = []
    for path in sorted(set(paths)):
        if os.path.islink(path) and view.kind_at(os.path.realpath(os.path.dirname(path))) is Mount.WRITE:
            links[path] = os.readlink(path)
        real = os.path.realpath(path)
        for inner in _mounts_within(view, real, Mount.WRITE):
            if not is_within(inner, os.path.realpath(project.settings_folder)):  # A hook's data folder.
                view.mounts[inner] = Mount.PROTECTED
        if view.kind_at(real) is Mount.WRITE:
            view.restrict(real, Mount.PROTECTED)
            absent.append(real)
    if len(view.mounts) > MAX_MOUNTS:
        raise SandboxUnavailable(
            f"The sandbox would have to hide or protect over {MAX_MOUNTS:,} paths. "
            "Write deny rules for whole folders, in place of those that match so many files."
        )
    return Sandbox(
        program=find_bubblewrap(project),
        mounts=view.in_order(),
        links=view.links(),
        network=network,
        protected_links=tuple(links.items()),
        absent=tuple(absent),
        state_folder=project.state_folder,
    )


def _mounts_within(view: View, folder: str, *kinds: Mount) -> list[str]:
    return [path for path, kind in view.mounts.items() if kind in kinds and is_within(path, folder)]


def _hide_with_all_below(view: View, path: str) -> None:
    """A deny rule also beats a right to something inside."""
    view.hide([path])
    real = os.path.realpath(path)
    for inner in _mounts_within(view, real, Mount.READ, Mount.WRITE):
        del view.mounts[inner]


def _writes_elsewhere(view: View, project: Project) -> bool:
    settings_folder = os.path.realpath(project.settings_folder)
    return any(not is_within(path, settings_folder) for path in _mounts_within(view, "/", Mount.WRITE))


def _protected_paths(project: Project, named: Sequence[Path], limits: Limits) -> Iterator[str]:
    yield from map(str, named)
    yield from real_places(project, named)
    yield from map(str, limits.protected)
    # Git reads the config of a submodule that the index names, even one that was never cloned.
    with suppress(OSError):
        for path in _SUBMODULE_PATH.findall((project.root / ".gitmodules").read_text(errors="replace")):
            yield f"{project.root}/{path}/.git"
