"""Finds syntax errors and missing imports. The user's interpreters parse the code, and run none."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from superagent.authoring.check.findings import Findings
from superagent.authoring.check.interpreters import UV, Script
from superagent.authoring.check.packages import node_import_problems
from superagent.authoring.check.programs import first_word
from superagent.authoring.generated import VENV
from superagent.authoring.packages.headers import read_header
from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import one_line
from superagent.documents import read_text
from superagent.hooks.definitions import Program
from superagent.hooks.node_scope import scope_variables
from superagent.system.processes import ProcessResult, RunOptions, run_process

PARSE_SECONDS = 30

_PRINT_VERSION = "import sys; print('%d.%d.%d' % sys.version_info[:3])"
_PROVIDED_MODULES = ("cecli", "superagent")
_MODULE_WORD = re.compile(r"\b(import|export|await)\b")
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


async def check_script(
    script: Script, program: Program, project: Project, findings: Findings, *, awaits_packages: bool
) -> None:
    """Add a script's syntax error, or else its missing imports, or else say that it was not checked."""
    shown = project.display(script.path)
    if script.is_python:
        await _check_python(script, program, project, findings, awaits_packages=awaits_packages)
    elif not script.can_be_parsed:
        findings.add_unchecked(shown, "only shell, Python and JavaScript can be parsed here")
    elif not project.env.which(script.interpreter):
        findings.add_unchecked(shown, f"{script.interpreter} is not on PATH")
    elif script.interpreter == "node":
        findings.problems += await _node_problems(script.path, program, project)
    else:
        run = await run_interpreter([script.interpreter, "-n", str(script.path)], project.env)
        findings.problems += _syntax_problems(run, script.path, project)


async def _node_problems(path: Path, program: Program, project: Project) -> list[str]:
    if scope_variables(program, project.env):
        run = await _check_as_its_syntax_suggests(path, project.env)
    else:
        run = await run_interpreter(["node", "--check", str(path)], project.env)
    problems = _syntax_problems(run, path, project)
    if problems:
        return problems
    listing = await run_interpreter(["node", "-p", "require('module').builtinModules.join(' ')"], project.env)
    builtin_modules = listing.stdout.split()
    return list(node_import_problems(path, builtin_modules, program.hook_folder, project))


async def _check_as_its_syntax_suggests(path: Path, env: Environment) -> ProcessResult:
    """Parse a script as it is run in a project whose package.json names another `type`."""
    source = read_text(path)
    run = await run_interpreter(["node", "--check", "--input-type=commonjs"], env, stdin=source)
    if run.exit_code != 0 and _MODULE_WORD.search(source):
        return await run_interpreter(["node", "--check", "--input-type=module"], env, stdin=source)
    return run


async def _check_python(
    script: Script, program: Program, project: Project, findings: Findings, *, awaits_packages: bool
) -> None:
    shown = project.display(script.path)
    is_run_by_uv = script.interpreter == UV
    if is_run_by_uv or not project.env.which(script.interpreter):
        script = script._replace(interpreter="python3")
    if not project.env.which(script.interpreter):
        script = script._replace(interpreter=sys.executable)

    run = await _probe_python(script, project.env, folders=_import_folders(script.path, program))
    unmet_version = await _unmet_python_version(script, project.env)
    if unmet_version and not is_run_by_uv:
        findings.notes.append(f"The header of {shown} asks for Python {unmet_version}, which python3 is not.")
    if run.exit_code != 0:
        problems = _syntax_problems(run, script.path, project)
        if is_run_by_uv and unmet_version:  # The Python that uv picks may know this syntax.
            findings.add_unchecked(shown, f"it is for Python {unmet_version}, which python3 is not")
        elif problems:
            findings.problems += problems
        else:
            findings.add_unchecked(shown, f"{script.interpreter} {run.ending}")
        return

    missing = _missing_imports(run)
    if missing and not is_run_by_uv and not awaits_packages:
        findings.problems.append(
            f"{shown} imports {', '.join(missing)}, which {script.interpreter} cannot find. "
            "Fix the name, or list the package in requirements.txt and install it."
        )


async def _unmet_python_version(script: Script, env: Environment) -> str:
    """Return the header's `requires-python` if the interpreter does not meet it, and otherwise ""."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    header = read_header(script.path)
    wanted = header.text("requires-python", "")
    if not wanted:
        return ""
    try:
        versions = SpecifierSet(wanted)
    except InvalidSpecifier:
        raise header.wrong("requires-python", 'a range of versions such as ">=3.11"') from None
    run = await run_interpreter([script.interpreter, "-c", _PRINT_VERSION], env)
    if run.exit_code != 0 or versions.contains(run.stdout.strip()):
        return ""
    return wanted


async def class_file_problems(path: Path, project: Project) -> list[str]:
    """Check a file of Python classes, which runs in Superagent's own interpreter."""
    script = Script(path, sys.executable)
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


async def _probe_python(script: Script, env: Environment, *, folders: list[Path]) -> ProcessResult:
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
