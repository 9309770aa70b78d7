"""Finds the standard modules that a script will import, so that its standby can load them early.

This takes 3 to 4 ms off a tool step of about 14 ms, when a Node gate prints or a Python gate imports
`subprocess`.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.runners.interpreters import Launch
from superagent.system.storage import Stamp, stamp

MAX_FILES = 40
MAX_CHARACTERS = 200_000
# Tells the preload to forget what it imported: a script that changes its import path may mean other
# modules than the standard ones.
FORGET = "-"

# Only modules whose import does nothing that a script could notice.
_PYTHON_MODULES = """argparse ast base64 collections contextlib csv dataclasses datetime difflib enum fnmatch
functools glob hashlib pathlib re shlex shutil string subprocess tempfile textwrap traceback typing
urllib.parse"""
_NODE_MODULES = "child_process crypto events fs fs/promises net os path readline stream url util"

_PYTHON_IMPORT = lazy_regex(r"^(?:from +(?P<source>[\w.]+) +import|import +(?P<list>[\w., ]+))", re.MULTILINE)
_NODE_IMPORT = lazy_regex(
    r"""
    (?: \bfrom | \brequire\( ) \s*
    ["'] (?:node:)? ([\w./-]+) ["']
    """,
    re.VERBOSE,
)
_NODE_STREAM_USE = lazy_regex(r"\bconsole\.|\bprocess\.std")


def modules_to_warm(launch: Launch) -> list[str]:
    """Guess from the text of the script and its local imports. A wrong guess only costs time."""
    is_python = launch.language == "python"
    names: set[str] = set()
    files = [launch.real_script]
    for path in files:  # The list grows as local imports are found.
        imported = _imports_of(path, stamp(path), is_python)
        names |= imported
        for candidate in _possible_local_files(os.path.dirname(path), imported, is_python):
            if candidate not in files and len(files) < MAX_FILES and os.path.isfile(candidate):
                files.append(candidate)
    if FORGET in names:
        return [FORGET]
    safe_modules = _PYTHON_MODULES if is_python else _NODE_MODULES
    return sorted(names.intersection(safe_modules.split()))


def _possible_local_files(folder: str, names: frozenset[str], is_python: bool) -> Iterator[str]:
    for name in names:
        if is_python:
            relative = name.strip(".").replace(".", "/")
            yield f"{folder}/{relative}.py"
        elif name.startswith("."):
            yield os.path.normpath(f"{folder}/{name}")
            yield os.path.normpath(f"{folder}/{name}.js")


@lru_cache(maxsize=512)
def _imports_of(path: str, status: Stamp, is_python: bool) -> frozenset[str]:
    """`status` is only part of the cache's key, so that a changed file is read again."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            source = file.read(MAX_CHARACTERS)
    except OSError:
        return frozenset()
    if is_python:
        return frozenset(_python_imports(source))
    return frozenset(_node_imports(source))


def _python_imports(source: str) -> list[str]:
    names = []
    for statement in _PYTHON_IMPORT.finditer(source):
        names += re.findall(r"[\w.]+", statement["source"] or statement["list"])
    if "sys.path" in source:
        names.append(FORGET)
    return names


def _node_imports(source: str) -> list[str]:
    names = _NODE_IMPORT.findall(source)
    if _NODE_STREAM_USE.search(source):
        names.append("net")  # On pipes, the standard streams are sockets.
    return names
