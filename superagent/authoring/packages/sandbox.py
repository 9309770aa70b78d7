"""The sandbox in which a sandboxed hook's packages are installed."""

import os
import re
from pathlib import Path

from superagent.authoring.generated import INSTALL_STATE
from superagent.core.project import Project
from superagent.core.secrets import inherited_variables
from superagent.hooks.confinement.rights import Rights
from superagent.hooks.confinement.view import add_declared, show_interpreters
from superagent.hooks.programs import is_always_inherited
from superagent.sandbox.bubblewrap import SandboxedChild
from superagent.sandbox.places import SYSTEM_SECRETS, forbidden_folders, socket_paths
from superagent.sandbox.planning import base_view, protect
from superagent.sandbox.view import Mount
from superagent.system.processes import Child

# What a package manager needs in order to reach the user's registry.
_DOWNLOAD_VARIABLES = re.compile(r"(?i)(?:https?|all|no)_proxy|SSL_CERT_\w+|\w+_CA_(?:CERTS|BUNDLE)")
_OWN_VARIABLES = {"npm": ("NPM_CONFIG_",), "python": ("PIP_",), "uv": ("UV_",), "go": ("GOPROXY",)}
_OWN_FILES = {"npm": (".npmrc",), "python": (".config/pip", ".pip"), "uv": (".config/uv",)}
# An install script must not change what the user is about to agree to.
_PROTECTED = ("hook.json", ".claude-plugin", ".git", INSTALL_STATE)


def split_npm_install(command: tuple[str, ...]) -> list[tuple[tuple[str, ...], bool]]:
    """Return each command to run in its place, with whether it downloads. Scripts run after the download."""
    if command[0] != "npm":
        return [(command, "venv" not in command)]
    return [
        ((*command, "--ignore-scripts"), True),
        (("npm", "rebuild"), False),
        (("npm", "run", "--if-present", "prepare"), False),
    ]


def start_install(
    command: tuple[str, ...], folder: Path, rights: Rights, project: Project, *, downloads: bool
) -> Child:
    """It may write the hook's folder, and does not see the project. Raises OSError or ConfigError."""
    tool = os.path.basename(command[0])
    view = base_view(project)
    view.add(project.env.home, Mount.SCRATCH)  # For the package manager's cache.
    view.add(folder, Mount.WRITE)
    show_interpreters(view, command[:1], folder, project)
    add_declared(view, rights._replace(write=()), project, changeable=[str(folder)])

    env = {}
    for name, value in inherited_variables(project).items():
        is_for_download = _DOWNLOAD_VARIABLES.fullmatch(name) or name.upper().startswith(
            _OWN_VARIABLES.get(tool, ())
        )
        if downloads and is_for_download:
            env[name] = value
            if os.path.isabs(value) and "CACHE" not in name.upper():
                view.show([value])
        elif is_always_inherited(name) or name in rights.env:
            env[name] = value
    network = downloads or rights.network
    if downloads:
        view.show(project.env.home / name for name in _OWN_FILES.get(tool, ()))
    view.hide([*SYSTEM_SECRETS, *forbidden_folders(project), *socket_paths(project)])
    if network:
        view.show(["/etc/resolv.conf"])
    sandbox = protect(view, project, [str(folder / name) for name in _PROTECTED], network=network)
    return SandboxedChild(sandbox, command, folder, env)
