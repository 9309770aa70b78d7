"""Finds syntax errors and missing imports. The user's interpreters parse the code, and run none."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.check.packages import (
    declared_python_packages,
    node_import_problems,
    not_installed_message,
)
from superagent.authoring.check.programs import SHELLS, first_word, shebang_program, started_script
from superagent.authoring.generated import VENV
from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import one_line
from superagent.hooks.definitions import Program
from superagent.system.processes import ProcessResult, RunOptions, run_process

PARSE_SECONDS = 30

_PYTHON_NAME = re.compile(r"python[\d.]*")
_PROVIDED_MODULES = ("cecli", "superagent")
# Node prints "FILE:LINE", then the source line, then the error.
_NODE_SYNTAX_ERROR = re.compile(r":(?P<line>\d+)\n[\s\S]*?^SyntaxError: (?P<message>.*)", re.MULTILINE)

# The hook's folders stay out of sys.path, where its files could stand in for a module that is imported late.
_PYTHON_PROBE = """
import ast, importlib.machinery, importlib.metadata, importlib.util, json, sys
script, folders, declared = json.load(sys.stdin)
try:
    tree = ast.parse(open(script, "rb").read())
except (SyntaxError, ValueError) as error:
    sys.exit("line %s: %s" % (getattr(error, "lineno", 1), getattr(error, "msg", error)))
def is_installed(name):
    return list(importlib.metadata.distributions(name=name, path=folders + sys.path))
def is_found(name):
    return importlib.machinery.PathFinder.find_spec(name, folders) or importlib.util.find_spec(name)
names = []
for node in tree.body:
    if isinstance(node, ast.Import):
        names += [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and not node.level:
        names.append(node.module)
    elif "sys.path" in ast.unparse(node):
        break
tops = sorted({name.split(".")[0] for name in names} - set(sys.modules))
unknown = [name for name in tops if not is_found(name)]
print(json.dumps([[name for name in declared if not is_installed(name)], unknown]))
"""


class InterpretedScript(NamedTuple):
    interpreter: str  # A plain name, since a path could lead to a program that the hook brought.
    path: Path


class _ProbeReport(NamedTuple):
    missing_packages: list[str]
    missing_imports: list[str]


def interpreted_script(program: Program, env: Environment) -> InterpretedScript | None:
    """Return the program's script, if an installed interpreter that we know can parse it."""
    if not program.scripts:
        return None
    path = program.scripts[0]
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None

    if started_script(program):
        interpreter = Path(shebang_program(path)).name
    else:
        interpreter = Path(first_word(program)).name
    if interpreter.startswith("python") and not env.which(interpreter):
        interpreter = "python3"

    is_known = interpreter in (*SHELLS, "node") or _PYTHON_NAME.fullmatch(interpreter)
    if is_known and env.which(interpreter):
        return InterpretedScript(interpreter, path)
    return None


async def script_problems(script: InterpretedScript, program: Program, project: Project) -> list[str]:
    """Return a script's syntax error, or else its missing imports."""
    if script.interpreter.startswith("python"):
        return await _python_problems(script, program, project)
    if script.interpreter == "node":
        return await _node_problems(script.path, program, project)
    run = await _run_interpreter([script.interpreter, "-n", str(script.path)], project.env)
    return _syntax_problems(run, script.path, project)


async def _node_problems(path: Path, program: Program, project: Project) -> list[str]:
    run = await _run_interpreter(["node", "--check", str(path)], project.env)
    problems = _syntax_problems(run, path, project)
    if problems:
        return problems
    listing = await _run_interpreter(
        ["node", "-p", "require('module').builtinModules.join(' ')"], project.env
    )
    builtin_modules = listing.stdout.split()
    return list(node_import_problems(path, builtin_modules, program.hook_folder, project))


async def _python_problems(script: InterpretedScript, program: Program, project: Project) -> list[str]:
    run = await _probe_python(
        script,
        project.env,
        folders=_import_folders(script.path, program),
        packages=declared_python_packages(program.hook_folder),
    )
    if run.exit_code != 0:
        return _syntax_problems(run, script.path, project)
    report = _read_report(run)
    if report.missing_packages:
        return [not_installed_message(report.missing_packages, VENV, program.hook_folder, project)]
    if report.missing_imports:
        return [
            f"{project.display(script.path)} imports {', '.join(report.missing_imports)}, "
            f"which {script.interpreter} cannot find. "
            "Fix the name, or list the package in requirements.txt and install it."
        ]
    return []


async def class_file_problems(path: Path, project: Project) -> list[str]:
    """Check a file of Python classes, which runs in Superagent's own interpreter."""
    script = InterpretedScript(sys.executable, path)
    run = await _probe_python(script, project.env, folders=[path.parent], packages=[])
    if run.exit_code != 0:
        return _syntax_problems(run, path, project)
    missing = [name for name in _read_report(run).missing_imports if name not in _PROVIDED_MODULES]
    if not missing:
        return []
    return [
        f"{project.display(path)} imports {', '.join(missing)}, which Superagent's own Python cannot find. "
        f"Fix the name, or install the package for {sys.executable}."
    ]


def _import_folders(script: Path, program: Program) -> list[Path]:
    """Return the folders that the script imports from, besides its interpreter's own."""
    folders = [script.resolve().parent]

    python_path = program.env.get("PYTHONPATH", "")
    python_path = python_path.replace("${SUPERAGENT_HOOK_DIR}", str(program.hook_folder))
    folders += [program.cwd / part for part in python_path.split(os.pathsep) if part]

    interpreter = program.cwd / first_word(program)  # It may be VENV/bin/python.
    for venv in {program.hook_folder / VENV, interpreter.parent.parent}:
        folders += venv.glob("lib/python*/site-packages")
    return folders


async def _probe_python(
    script: InterpretedScript, env: Environment, *, folders: list[Path], packages: list[str]
) -> ProcessResult:
    request = json.dumps([str(script.path), [str(folder) for folder in folders], packages])
    return await _run_interpreter([script.interpreter, "-c", _PYTHON_PROBE], env, stdin=request)


def _read_report(run: ProcessResult) -> _ProbeReport:
    last_line = run.stdout.splitlines()[-1]
    return _ProbeReport(*json.loads(last_line))


async def _run_interpreter(command: Sequence[str], env: Environment, stdin: str = "") -> ProcessResult:
    # Started at the root, an interpreter picks up no file of the project.
    return await run_process(command, Path("/"), RunOptions(PARSE_SECONDS), env=env, stdin=stdin.encode())


def _syntax_problems(run: ProcessResult, script: Path, project: Project) -> list[str]:
    if not run.exit_code:
        return []
    error = _parse_syntax_error(run.stderr, script)
    if not error:
        return []
    return [f"{project.display(script)} has a syntax error: {error}. Fix that line."]


def _parse_syntax_error(stderr: str, script: Path) -> str:
    """Return "line N: MESSAGE", or "" if the interpreter printed something else."""
    if "Traceback" in stderr:  # The probe's own failure, on a Python that is too old for it.
        return ""
    node_error = _NODE_SYNTAX_ERROR.search(stderr)
    if node_error:
        return f"line {node_error['line']}: {node_error['message']}"

    first_line = stderr.partition("\n")[0]
    error = first_line.removeprefix(f"{script}:").strip()
    error = re.sub(r"^(\d+):", r"line \1:", error)  # Some shells print a bare number.
    if error.startswith("line "):
        return one_line(error, 200)
    return ""
