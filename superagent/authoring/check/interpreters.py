"""Works out which scripts a command runs, and which program reads each of them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.check.programs import SHELLS, shebang_program
from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.authoring.packages.headers import is_run_by_uv
from superagent.hooks.definitions import Program
from superagent.shell.parse import TooDeeplyNested, simple_commands
from superagent.shell.unwrap import Invocation, unwrap

UV = "uv"

_PYTHON_NAME = re.compile(r"python[\d.]*")
_TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
# Code in languages that `Program.scripts` does not know.
_OTHER_CODE = re.compile(
    r".+\.(?:[Rr]|java|kts?|exs?|swift|ps1|tcl|scala|groovy|jl|dart|fish|nu|hs|clj|[jt]sx)"
)


class Script(NamedTuple):
    path: Path
    interpreter: str  # A plain name, since a path could lead to a program that the hook brought.

    @property
    def is_python(self) -> bool:
        return self.interpreter == UV or _PYTHON_NAME.fullmatch(self.interpreter) is not None

    @property
    def can_be_parsed(self) -> bool:
        """Whether its interpreter can parse it without running any of it. `perl -c`, for one, cannot."""
        if self.interpreter == "node":
            return self.path.suffix not in _TYPESCRIPT_SUFFIXES
        return self.is_python or self.interpreter in SHELLS


def scripts_run_by(program: Program) -> Iterator[Script]:
    """Yield the hook's own scripts that the command runs. Compiled programs and packages are left out."""
    invocations = _invocations(program)
    for path in dict.fromkeys([*program.scripts, *_other_code_files(program, invocations)]):
        is_installed = NODE_MODULES in path.parts or VENV in path.parts
        if is_installed or not _is_readable_text(path):
            continue
        interpreter = _interpreter_of(path, program, invocations)
        if interpreter:
            yield Script(path, interpreter)


def _invocations(program: Program) -> list[Invocation]:
    try:
        return unwrap(simple_commands(program.line)).invocations
    except TooDeeplyNested:
        return []


def _other_code_files(program: Program, invocations: list[Invocation]) -> Iterator[Path]:
    for invocation in invocations:
        for word in invocation.words[1:]:
            if _OTHER_CODE.fullmatch(word):
                yield program.cwd / word


def _is_readable_text(path: Path) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(256)


def _interpreter_of(path: Path, program: Program, invocations: list[Invocation]) -> str:
    """Return "" for a file that the command only passes on as data."""
    shell = Path(program.shell).name
    if path.suffix in (".py", "") and is_run_by_uv(program.line, path):
        return UV
    # A wrapper comes before what it runs, so the last invocation that names the script is its own.
    for invocation in reversed(invocations):
        name, *arguments = [os.path.basename(word) for word in invocation.words]
        if name == path.name:
            return Path(shebang_program(path)).name or shell
        if path.name not in arguments:
            continue
        if name in ("source", "."):
            return shell
        before = arguments[: arguments.index(path.name)]
        if any(script.name in (name, *before) for script in program.scripts):
            return ""
        if _PYTHON_NAME.fullmatch(name) and "-m" in before:
            return ""
        return name
    return "the command"
