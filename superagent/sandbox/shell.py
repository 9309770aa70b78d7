"""The sandbox of the bash tool in `auto` mode."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from superagent.core.project import Project
from superagent.sandbox.bubblewrap import SandboxedChild
from superagent.sandbox.planning import Limits, base_view, finish, show_project
from superagent.sandbox.programs import program_places
from superagent.sandbox.view import Mount, Sandbox
from superagent.system.processes import Child

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS(?:W|PHRASE|$)|CREDENTIAL|AUTH(?!OR_)|COOKIE|_PAT$|HEADERS")
_URL_WITH_PASSWORD = re.compile(r"://[^/@\s]*:[^/@\s]*@")


def start_in_shell_sandbox(
    words: Sequence[str], env: Mapping[str, str], project: Project, limits: Limits, readable: Iterable[Path]
) -> Child:
    """`readable` are folders to show even inside the settings folder, such as those of skills."""
    sandbox = _shell_sandbox(project, limits, readable)
    return SandboxedChild(sandbox, words, project.root, _without_keys(env), merge_output=True)


def _shell_sandbox(project: Project, limits: Limits, readable: Iterable[Path]) -> Sandbox:
    view = base_view(project, whole_system=True)
    show_project(view, project, Mount.WRITE)
    # The private /tmp would hide the programs that are installed below it.
    view.show(folder for folder in os.get_exec_path(project.env) if folder.startswith("/tmp/"))
    for interpreter in ("node", "python3"):
        view.show(program_places(interpreter, project.env))
    for folder in readable:
        if not project.contains(folder):
            view.add(folder, Mount.READ)
    return finish(view, project, limits, network=False)


def _without_keys(env: Mapping[str, str]) -> dict[str, str]:
    kept = {}
    for name, value in env.items():
        is_secret = _SECRET_NAME.search(name.upper()) and not name.startswith("GIT_CONFIG_KEY_")
        if not is_secret and not _URL_WITH_PASSWORD.search(value):
            kept[name] = value
    return kept | {"TMPDIR": "/tmp"}
