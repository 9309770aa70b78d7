"""Finds an entry's script, and the interpreter that runs it."""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path

from superagent.core.errors import explain
from superagent.core.project import Project
from superagent.hooks.config.keys import Owner
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Program
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.dialect import VARIABLES

_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}
_INTERPRETERS = {
    ".py": "python3",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".rb": "ruby",
    ".pl": "perl",
}


def script_candidates(entry: Fields, layers: Sequence[Path], project: Project) -> list[Path]:
    """Return the path that the entry's script would have in each layer."""
    script = project.env.expanduser(entry.text("script"))
    return [layer.parent / "hooks" / script for layer in layers]


def read_program(entry: Fields, candidates: Sequence[Path], project: Project) -> Program:
    """Return the program that runs the first of the candidates that exists."""
    script = _first_existing(entry, candidates)
    try:
        interpreter = _interpreter(script)
    except OSError as error:
        raise entry.error("script", f"{explain(error)}. Make it readable.") from None
    return Program(
        (*interpreter, str(script)),
        cwd=project.root,
        hook_folder=script.parent,
        env=VARIABLES,
        timeout=_read_timeout(entry),
        scripts=(script,),
        owner=Owner(str(script)),  # Each of the file's entries is a hook of its own to its author.
    )


def _read_timeout(entry: Fields) -> float:
    """It is a number of seconds, or a duration such as `1h30m`."""
    written = str(entry.values.get("timeout")).replace(" ", "").lower()
    if not re.fullmatch(r"(?:\d+[hms])+", written):
        return entry.seconds("timeout", DEFAULT_TIMEOUT)
    parts = re.findall(r"(\d+)([hms])", written)
    return sum(int(number) * _UNIT_SECONDS[unit] for number, unit in parts) or DEFAULT_TIMEOUT


def _first_existing(entry: Fields, candidates: Sequence[Path]) -> Path:
    for path in candidates:
        if os.path.isfile(path):
            return path
    missing = " and no ".join(str(path) for path in dict.fromkeys(candidates))
    raise entry.error("script", f"there is no {missing}. Add it.")


def _interpreter(script: Path) -> list[str]:
    """Return the words that go before the script's path. A binary needs none."""
    with script.open("rb") as file:
        start = file.read(256).removeprefix(codecs.BOM_UTF8)
    words = _shebang_words(start)
    if len(words) == 2 and words[0] == "/usr/bin/env":
        # Only an interpreter that is named directly can be started ahead of time.
        return words[1:]
    if words:
        return words
    if b"\0" in start:
        return []
    return [_INTERPRETERS.get(script.suffix, "bash")]


def _shebang_words(start: bytes) -> list[str]:
    if not start.startswith(b"#!"):
        return []
    first_line = start.partition(b"\n")[0]
    return os.fsdecode(first_line.removeprefix(b"#!")).split()
