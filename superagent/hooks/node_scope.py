"""Keeps the `type` in a project's package.json from deciding how Node reads a hook's files.

Node takes it from the nearest package.json, which for a hook that has none is the project's.
"""

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from superagent.core.project import HOOKS_FOLDER
from superagent.hooks.definitions import Program
from superagent.hooks.scripts import code_files
from superagent.system.storage import Stamp, stamp

FOLDER_VARIABLE = "SUPERAGENT_NODE_SCOPE"
_PRELOAD = Path(__file__).with_name("runners") / "preload" / "scope.cjs"
PRELOAD_OPTION = "--require " + json.dumps(str(_PRELOAD), ensure_ascii=False)
MAX_BYTES = 2**20

# What a file may contain that does not work under each type. The preload makes the real decision.
_OTHER_SYNTAX = {
    "module": re.compile(rb"\b(?:require|exports|__dirname|__filename)\b"),
    "commonjs": re.compile(rb"\b(?:import|export|await)\b"),
}


def scope_variables(program: Program, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that switch the preload on, or none if the hook does not need it."""
    if program.hook_folder.parent.name != HOOKS_FOLDER:
        return {}
    folder = os.path.realpath(program.hook_folder)
    package = nearest_package(folder)
    if package is None or os.path.dirname(package) == folder:
        return {}
    other_syntax = _OTHER_SYNTAX.get(package_type(package, stamp(package)))
    if other_syntax is None:
        return {}

    files = [path for path in code_files(program.hook_folder) if path.suffix == ".js"]
    files += [path for path in program.scripts if not path.suffix]
    if not any(_contains(path, stamp(path), other_syntax) for path in files):
        return {}
    options = f"{PRELOAD_OPTION} {env.get('NODE_OPTIONS', '')}"
    return {FOLDER_VARIABLE: folder, "NODE_OPTIONS": options.strip()}


def folder_and_parents(folder: str) -> list[str]:
    """The nearest comes first, and the root is the empty string."""
    parts = folder.rstrip("/").split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]


def nearest_package(start: str) -> str | None:
    """Return the path of the package.json that Node applies to the files in this folder."""
    for folder in folder_and_parents(start):
        path = f"{folder}/package.json"
        if os.access(path, os.F_OK):
            return path
    return None


@lru_cache(maxsize=256)
def package_type(path: str, status: Stamp) -> str:
    """Return a package.json's `type`, if it has one. `status` makes the cache read a changed file again."""
    if not os.path.isfile(path):
        return ""
    try:
        manifest = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        return ""
    if not isinstance(manifest, dict):
        return ""
    return str(manifest.get("type", ""))


@lru_cache(maxsize=512)
def _contains(path: Path, status: Stamp, pattern: re.Pattern[bytes]) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return pattern.search(file.read(MAX_BYTES)) is not None
    except OSError:
        return False
