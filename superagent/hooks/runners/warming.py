"""Finds the standard modules that a script will import, so that its standby can load them early."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from superagent.hooks.runners.interpreters import Launch
from superagent.system.storage import Stamp, stamp

MAX_FILES = 40
MAX_CHARACTERS = 200_000
# With the preload: a script that changes its import path may mean other modules than the standard ones.
FORGET = "-"

# Only modules whose import does nothing that a script could notice.
_PYTHON = """argparse ast base64 collections contextlib csv dataclasses datetime difflib enum fnmatch
functools glob hashlib pathlib re shlex shutil string subprocess tempfile textwrap traceback typing
urllib.parse"""
_NODE = "child_process crypto events fs fs/promises net os path readline stream url util"

_PYTHON_IMPORT = re.compile(r"^(?:from +([\w.]+) +import|import +([\w., ]+))", re.MULTILINE)
_NODE_IMPORT = re.compile(r"""(?:\bfrom|\brequire\()\s*["'](?:node:)?([\w./-]+)["']""")
_NODE_STREAMS = re.compile(r"\bconsole\.|\bprocess\.std")


def modules_to_warm(launch: Launch) -> list[str]:
    """A guess from the text. A wrong one costs time, and changes nothing else."""
    is_python = launch.language == "python"
    files, names = [launch.real_script], set[str]()
    for path in files:
        found = _imports(path, stamp(path), is_python)
        names |= found
        for beside in _own_files(os.path.dirname(path), found, is_python):
            if beside not in files and len(files) < MAX_FILES and os.path.isfile(beside):
                files.append(beside)
    if FORGET in names:
        return [FORGET]
    return sorted(names.intersection((_PYTHON if is_python else _NODE).split()))


def _own_files(folder: str, names: frozenset[str], is_python: bool) -> Iterator[str]:
    for name in names:
        if is_python:
            yield f"{folder}/{name.strip('.').replace('.', '/')}.py"
        elif name.startswith("."):
            yield from (os.path.normpath(f"{folder}/{name}{ending}") for ending in ("", ".js"))


@lru_cache(maxsize=512)
def _imports(path: str, status: Stamp, is_python: bool) -> frozenset[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(MAX_CHARACTERS)
    except OSError:
        return frozenset()
    if is_python:
        names = re.findall(r"[\w.]+", " ".join(map("".join, _PYTHON_IMPORT.findall(text))))
        return frozenset([*names, FORGET] if "sys.path" in text else names)
    # On pipes, the standard streams are sockets.
    return frozenset(_NODE_IMPORT.findall(text) + (["net"] if _NODE_STREAMS.search(text) else []))
