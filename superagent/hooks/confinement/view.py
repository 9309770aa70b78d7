"""What one hook's sandbox shows."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from superagent.core.project import Project
from superagent.core.text import decode
from superagent.hooks.confinement.rights import Rights
from superagent.hooks.definitions import Program
from superagent.hooks.runners.interpreters import PRELOADS
from superagent.permissions.path_patterns import is_within, spelled_path
from superagent.permissions.protected import protected_place
from superagent.sandbox.places import forbidden_folders
from superagent.sandbox.planning import Limits, base_view, finish, show_project
from superagent.sandbox.programs import program_places
from superagent.sandbox.view import Mount, Sandbox, View
from superagent.shell.words import split_words

# A shell script often calls these.
_USUAL_INTERPRETERS = ("node", "python3")


def view_to_run(program: Program, project: Project) -> View:
    """Show what the program needs in order to start, whatever its rights."""
    view = base_view(project)
    show_project(view, project, Mount.READ)
    show_interpreters(view, _first_words(program), program.hook_folder, project)
    view.show([PRELOADS])
    if program.owner.name.startswith("~/.") and program.hook_folder == project.root:  # The user's own file.
        for script in program.scripts:
            view.add(script, Mount.READ)
    _add_own_folder(view, program.hook_folder, project)
    return view


def hook_sandbox(
    view: View, program: Program, rights: Rights, project: Project, limits: Limits, data_folder: str
) -> Sandbox:
    """Add the hook's rights and the project's limits to the view from `view_to_run`."""
    view.add(data_folder, Mount.WRITE)
    plugin_data = os.path.normpath(program.env.get("CLAUDE_PLUGIN_DATA", ""))
    if os.path.dirname(plugin_data) == str(project.settings_folder / "plugin-data"):
        view.add(plugin_data, Mount.WRITE)
    granted = add_declared(view, rights, project, changeable=[str(program.hook_folder), data_folder])
    return finish(view, project, limits, network=rights.network, granted=granted)


def _add_own_folder(view: View, folder: Path, project: Project) -> None:
    if not project.contains(folder):  # It may be in the settings folder, which is hidden as a whole.
        view.add(folder, Mount.READ)


def show_interpreters(view: View, words: Iterable[str], hook_folder: Path, project: Project) -> None:
    for word in dict.fromkeys((*words, *_USUAL_INTERPRETERS, f"{hook_folder}/.venv/bin/python")):
        view.show(program_places(word, project.env))


def _first_words(program: Program) -> Iterator[str]:
    words = split_words(program.command) if isinstance(program.command, str) else program.command
    yield from words[:1]
    for script in program.scripts[:1]:
        with suppress(OSError), open(script, "rb") as file:
            first_line = decode(file.readline(256))
            if first_line.startswith("#!"):
                yield from first_line.removeprefix("#!").split()[:2]


def add_declared(view: View, rights: Rights, project: Project, changeable: Iterable[str]) -> list[str]:
    """Add the paths of `read` and `write`, and return those that were added."""
    writable = [spelled_path(path, project) for path in rights.write]
    untrusted = [str(project.root), *changeable, *writable]
    added = []
    for kind, paths in ((Mount.READ, rights.read), (Mount.WRITE, rights.write)):
        for written in paths:
            path = spelled_path(written, project)
            if not _may_be_granted(path, untrusted, project):
                continue
            if kind is Mount.WRITE:
                _create_if_absent(path, project, is_folder=written.endswith("/") or not Path(path).suffix)
                view.add(path, kind)
            else:
                view.show([path])
            added.append(path)
    return added


def _may_be_granted(path: str, untrusted: Iterable[str], project: Project) -> bool:
    """The hook or the repository can plant a symlink in an `untrusted` folder, so none may lead out."""
    real = os.path.realpath(path)
    for folder in untrusted:
        if path != folder and is_within(path, folder) and not is_within(real, os.path.realpath(folder)):
            return False
    return not any(is_within(real, folder) for folder in forbidden_folders(project))


def _create_if_absent(path: str, project: Project, *, is_folder: bool) -> None:
    """Only what exists can be mounted."""
    if os.path.lexists(path) or protected_place(path, project, ()):
        return
    with suppress(OSError):
        if is_folder:
            os.makedirs(path)
        else:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            Path(path).touch()
