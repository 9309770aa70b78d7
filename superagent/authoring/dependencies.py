"""The packages that a hook declares, and the commands that install them inside its own folder."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.core.console import Console, Note, Progress, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_json_object, read_text
from superagent.hooks.fields import Fields
from superagent.system.processes import RunOptions, run_process

INSTALL_SECONDS = 1800

_NPM_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_REQUIREMENTS_COMMENT = re.compile(r"(^|\s)#.*")
_GO_REQUIRE = re.compile(r"^require\b", re.MULTILINE)


class InstallStep(NamedTuple):
    commands: tuple[tuple[str, ...], ...]
    creates: str = ""  # The folder that holds the result, if that is inside the hook.

    def __str__(self) -> str:
        return " && ".join(shlex.join(command) for command in self.commands)


def install_steps(folder: Path) -> list[InstallStep]:
    """Return one step for each package manager that has something to install."""
    steps = [_npm_step(folder), _pip_step(folder), _go_step(folder), _cargo_step(folder)]
    return [step for step in steps if step]


def _npm_step(folder: Path) -> InstallStep | None:
    if not node_packages(folder) and not node_packages(folder, "devDependencies"):
        return None
    if (folder / "package-lock.json").exists():
        install = ["npm", "ci"]
    else:
        install = ["npm", "install", "--no-package-lock"]
    command = (*install, "--no-audit", "--no-fund")
    return InstallStep((command,), creates=NODE_MODULES)


def _pip_step(folder: Path) -> InstallStep | None:
    requirements = python_requirements(folder)
    if not requirements:
        return None
    if (folder / "requirements.txt").exists():
        requirements = ["-r", "requirements.txt"]
    create_venv = ("python3", "-m", "venv", VENV)
    install = (f"{VENV}/bin/python", "-m", "pip", "install", "--disable-pip-version-check", *requirements)
    return InstallStep((create_venv, install), creates=VENV)


def _go_step(folder: Path) -> InstallStep | None:
    path = folder / "go.mod"
    if not path.exists() or not _GO_REQUIRE.search(read_text(path)):
        return None
    command = ("go", "mod", "download")
    return InstallStep((command,))


def _cargo_step(folder: Path) -> InstallStep | None:
    if not _read_toml(folder / "Cargo.toml").get("dependencies"):
        return None
    command = ("cargo", "fetch")
    return InstallStep((command,))


def describe_install(folder: Path) -> Iterator[str]:
    """Yield each install command with its packages and scripts, as it runs more code than it shows."""
    for step in install_steps(folder):
        yield f"to install, runs: {step}"
        if step.creates == NODE_MODULES:
            yield from _describe_npm(folder)
        elif step.creates == VENV:
            yield f"    with the packages {', '.join(python_requirements(folder))}"


def _describe_npm(folder: Path) -> Iterator[str]:
    packages = []
    for key in ("dependencies", "devDependencies"):
        for name, version in package_json_table(folder, key).values.items():
            packages.append(f"{name}@{version}")
    yield f"    with the packages {', '.join(packages)}"

    scripts = package_json_table(folder, "scripts").values
    for name in _NPM_SCRIPTS:
        if name in scripts:
            yield f"    and its {name} script: {scripts[name]}"


def package_json_table(folder: Path, key: str) -> Fields:
    """Return one table of the hook's package.json. It is empty if there is no such file."""
    path = folder / "package.json"
    document = read_json_object(path) if path.exists() else {}
    return Fields(document, path).child(key)


def node_packages(folder: Path, key: str = "dependencies") -> list[str]:
    return list(package_json_table(folder, key).values)


def python_requirements(folder: Path) -> list[str]:
    """Return the lines of requirements.txt, or else the dependencies in pyproject.toml."""
    requirements = folder / "requirements.txt"
    if requirements.exists():
        lines = read_text(requirements).splitlines()
        lines = [_REQUIREMENTS_COMMENT.sub("", line).strip() for line in lines]
        return [line for line in lines if line]
    pyproject = folder / "pyproject.toml"
    document = Fields(_read_toml(pyproject), str(pyproject))
    return list(document.child("project").texts("dependencies"))


def _read_toml(path: Path) -> JsonObject:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(path, f"invalid TOML: {error}. Fix that line.") from None


async def install_dependencies(folder: Path, env: Environment, console: Console) -> None:
    """Run the install steps, and leave no partial install if one fails.

    This may run the hook's code, so the caller needs the user's approval.
    """
    for step in install_steps(folder):
        creates_new_folder = bool(step.creates) and not os.path.lexists(folder / step.creates)
        try:
            for command in step.commands:
                await _run_install_command(command, folder, env, console)
        except BaseException:
            if creates_new_folder:
                shutil.rmtree(folder / step.creates, ignore_errors=True)
            raise


async def _run_install_command(
    command: tuple[str, ...], folder: Path, env: Environment, console: Console
) -> None:
    failed = f'The dependencies of hook "{folder.name}" could not be installed'
    program = command[0]
    if "/" not in program and not env.which(program):
        raise SuperagentError(f"{failed}: {program} is missing. Install it, and try again.")

    def show_progress(line: str) -> None:
        if line.strip():
            console.show(Progress(line))

    console.show(Note(f"{folder.name}$ {shlex.join(command)}"))
    options = RunOptions(INSTALL_SECONDS, on_stdout=show_progress, on_stderr=show_progress)
    with activity(console, f"dependencies of {folder.name}"):
        run = await run_process(command, folder, options, env=env)
    if run.exit_code != 0:
        raise SuperagentError(f"{failed}: `{shlex.join(command)}` {run.ending}. Its output above says why.")
