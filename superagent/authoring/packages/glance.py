"""Tells cheaply that a hook has no packages of its own, which spares `ih list` the closer look."""

import os

from superagent.authoring.generated import VENV
from superagent.hooks.definitions import Hook

HEAD_BYTES = 2**16

_PYTHON_FILES = ("requirements.txt", "pyproject.toml", VENV)


def may_have_packages(hook: Hook) -> bool:
    """Return False only if nothing could be installed into the hook's node_modules or .venv."""
    if hook.folder is None:
        return False
    if any(os.path.exists(f"{hook.folder}/{name}") for name in _PYTHON_FILES):
        return True
    if _head_contains(f"{hook.folder}/package.json", b"ependencies"):  # Either table's name ends so.
        return True
    python_scripts = [script for script in hook.scripts if script.suffix in (".py", "")]
    return any(_head_contains(str(script), b"# /// script") for script in python_scripts)


def _head_contains(path: str, text: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return text in file.read(HEAD_BYTES)
    except OSError:
        return False
