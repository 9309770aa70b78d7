"""Finds syntax errors and missing imports. The user's interpreters parse the code, and run none."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.check.packages import node_import_problems
from superagent.authoring.check.programs import SHELLS, first_word, shebang_program, started_script
from superagent.authoring.generated import VENV
from superagent.authoring.packages.needs import install_needs
from superagent.core.environment import Environment
from superagent.core.project import HOOKS_FOLDER, Project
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
import ast, importlib.machinery, importlib.util, json, sys
script, folders = json.load(sys.stdin)
try:
    tree = ast.parse(open(script, "rb").read())
except (SyntaxError, ValueError) as error:
    sys.exit("line %s: %s" % (getattr(error, "lineno", 1), getattr(error, "msg", error)))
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
print(json.dumps([name for name in tops if not is_found(name)]))
"""


class InterpretedScript(NamedTuple):
    interpreter: str  # A plain name, since a path could lead to a program that the hook brought.
    path: Path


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
    run = await run_interpreter([script.interpreter, "-n", str(script.path)], project.env)
    return _syntax_problems(run, script.path, project)


async def _node_problems(path: Path, program: Program, project: Project) -> list[str]:
    run = await run_interpreter(["node", "--check", str(path)], project.env)
    problems = _syntax_problems(run, path, project)
    if problems:
        return problems
    listing = await run_interpreter(["node", "-p", "require('module').builtinModules.join(' ')"], project.env)
    builtin_modules = listing.stdout.split()
    return list(node_import_problems(path, builtin_modules, program.hook_folder, project))


async def _python_problems(script: InterpretedScript, program: Program, project: Project) -> list[str]:
    run = await _probe_python(script, project.env, folders=_import_folders(script.path, program))
    if run.exit_code != 0:
        return _syntax_problems(run, script.path, project)
    missing = _missing_imports(run)
    if not missing or _awaits_packages(program.hook_folder):
        return []
    return [
        f"{project.display(script.path)} imports {', '.join(missing)}, "
        f"which {script.interpreter} cannot find. "
        "Fix the name, or list the package in requirements.txt and install it."
    ]


def _awaits_packages(folder: Path) -> bool:
    """Tell whether the hook has yet to get its Python packages, which is a finding of its own."""
    if folder.parent.name != HOOKS_FOLDER:
        return False
    return any(need.step.creates == VENV for need in install_needs(folder))


async def class_file_problems(path: Path, project: Project) -> list[str]:
    """Check a file of Python classes, which runs in Superagent's own interpreter."""
    script = InterpretedScript(sys.executable, path)
    run = await _probe_python(script, project.env, folders=[path.parent])
    if run.exit_code != 0:
        return _syntax_problems(run, path, project)
    missing = [name for name in _missing_imports(run) if name not in _PROVIDED_MODULES]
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


async def _probe_python(script: InterpretedScript, env: Environment, *, folders: list[Path]) -> ProcessResult:
    request = json.dumps([str(script.path), [str(folder) for folder in folders]])
    return await run_interpreter([script.interpreter, "-c", _PYTHON_PROBE], env, stdin=request)


def _missing_imports(run: ProcessResult) -> list[str]:
    names: list[str] = json.loads(run.stdout.splitlines()[-1])
    return names


async def run_interpreter(command: Sequence[str], env: Environment, stdin: str = "") -> ProcessResult:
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
