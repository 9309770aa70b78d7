"""Finds syntax errors and missing packages. The user's interpreters parse the code, and run none."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from superagent.authoring.check.programs import SHELLS, first_word, shebang_program, started_script
from superagent.authoring.dependencies import install_steps, node_packages, python_requirements
from superagent.authoring.generated import VENV
from superagent.core.environment import Environment
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.core.text import one_line
from superagent.documents import read_text
from superagent.hooks.definitions import Program
from superagent.system.processes import ProcessResult, RunOptions, run_process

PARSE_SECONDS = 30

# An import that is indented may be guarded or optional, so only those at the margin count.
_NODE_IMPORT = re.compile(
    r"""^(?:import\s+(?:[\w\s{},*$]+\sfrom\s*)?|(?:const|let|var)\s[\w\s{},:$]+=\s*require\()["']([^"']+)["']""",
    re.MULTILINE,
)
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


def interpreted(program: Program) -> tuple[str, Path] | None:
    """The interpreter's plain name and its script. A path could lead to a program that the hook brought."""
    if not program.scripts:
        return None
    script = program.scripts[0]
    if not (os.path.isfile(script) and os.access(script, os.R_OK)):
        return None
    name = Path(shebang_program(script) if started_script(program) else first_word(program)).name
    if name.startswith("python") and not shutil.which(name):
        name = "python3"
    known = name in (*SHELLS, "node") or re.fullmatch(r"python[\d.]*", name)
    return (name, script) if known and shutil.which(name) else None


async def code_problems(
    interpreter: str, script: Path, program: Program, project: Project
) -> AsyncIterator[str]:
    shown = project.display(script)
    if interpreter.startswith("python"):
        run = await _ask_python(interpreter, script, program)
    else:
        run = await _ask(interpreter, "--check" if interpreter == "node" else "-n", str(script))
    if run.exit_code and (error := _syntax_error(run.stderr, script)):
        yield f"{shown} has a syntax error: {error}. Fix that line."
    elif interpreter == "node":
        builtins = (await _ask("node", "-p", "require('module').builtinModules.join(' ')")).stdout.split()
        for problem in _node_imports(script, builtins, program.hook_folder, project):
            yield problem
    elif interpreter.startswith("python") and run.exit_code == 0:
        declared, imported = json.loads(run.stdout.splitlines()[-1])
        if declared:
            yield _not_installed(declared, VENV, program.hook_folder, project)
        elif imported:
            yield (
                f"{shown} imports {', '.join(imported)}, which {interpreter} cannot find. "
                "Fix the name, or list the package in requirements.txt and install it."
            )


async def class_problems(script: Path, project: Project) -> AsyncIterator[str]:
    """A file of Python classes runs in Superagent's own interpreter."""
    question = json.dumps([str(script), [str(script.parent)], []])
    run, shown = await _ask(sys.executable, "-c", _PYTHON_PROBE, stdin=question), project.display(script)
    if run.exit_code and (error := _syntax_error(run.stderr, script)):
        yield f"{shown} has a syntax error: {error}. Fix that line."
    elif run.exit_code == 0:
        imported = json.loads(run.stdout.splitlines()[-1])[1]
        if missing := [name for name in imported if name not in ("cecli", "superagent")]:
            yield (
                f"{shown} imports {', '.join(missing)}, which Superagent's own Python cannot find. "
                f"Fix the name, or install the package for {sys.executable}."
            )


async def _ask(*argv: str, stdin: str = "") -> ProcessResult:
    # Started at the root, an interpreter picks up no file of the project.
    return await run_process(
        argv, Path("/"), RunOptions(PARSE_SECONDS), env=Environment.of_process(), stdin=stdin.encode()
    )


async def _ask_python(interpreter: str, script: Path, program: Program) -> ProcessResult:
    folder = program.hook_folder
    own = program.env.get("PYTHONPATH", "").replace("${SUPERAGENT_HOOK_DIR}", str(folder))
    environments = {folder / VENV, (program.cwd / first_word(program)).parent.parent}
    folders = [script.resolve().parent, *(program.cwd / part for part in own.split(os.pathsep) if part)]
    folders += [path for each in environments for path in each.glob("lib/python*/site-packages")]
    # A line with a marker may be for another system, and a path or an address does not name its package.
    lines = python_requirements(folder) if folder.parent.name == HOOKS_FOLDER else []
    names = (re.match(r"([A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~@][^;]*)?$", line) for line in lines)
    question = [str(script), list(map(str, folders)), [name[1] for name in names if name]]
    return await _ask(interpreter, "-c", _PYTHON_PROBE, stdin=json.dumps(question))


def _syntax_error(stderr: str, script: Path) -> str:
    if "Traceback" in stderr:  # The probe's own failure, on a Python that is too old for it.
        return ""
    if node := re.search(r":(\d+)\n[\s\S]*?^SyntaxError: (.*)", stderr, re.MULTILINE):
        return f"line {node[1]}: {node[2]}"
    text = re.sub(r"^(\d+):", r"line \1:", stderr.partition("\n")[0].removeprefix(f"{script}:").strip())
    return one_line(text, 200) if text.startswith("line ") else ""


def _node_imports(script: Path, builtins: list[str], folder: Path, project: Project) -> Iterator[str]:
    shown, known = project.display(script), (*builtins, *node_packages(folder))
    for name in dict.fromkeys(_NODE_IMPORT.findall(read_text(script))):
        package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
        if name.startswith("."):
            if not any(
                os.path.exists(f"{script.resolve().parent / name}{end}") for end in ("", ".js", ".json")
            ):
                yield f"{shown} imports {name}, which does not exist. Restore it, or fix the path."
        elif not (re.search("[:#]", name) or package in known or _has_node_package(script.parent, package)):
            install = f"cd {shlex.quote(project.display(folder))} && npm install {shlex.quote(package)}"
            yield f"{shown} imports {package}, which is not installed. Run: {install}"


def _has_node_package(folder: Path, package: str) -> bool:
    real = folder.resolve()
    return any(os.path.exists(place / "node_modules" / package) for place in (real, *real.parents))


def missing_node_packages(folder: Path, project: Project) -> Iterator[str]:
    if missing := [name for name in node_packages(folder) if not _has_node_package(folder, name)]:
        yield _not_installed(missing, "node_modules", folder, project)


def _not_installed(names: list[str], makes: str, folder: Path, project: Project) -> str:
    step = next(step for step in install_steps(folder) if step.makes == makes)
    command = f"cd {shlex.quote(project.display(folder))} && {step}"
    return f"Its dependencies are not installed ({', '.join(names)}). Run: {command}"
