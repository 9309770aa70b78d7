"""The packages that a hook declares, and the commands that install them inside its own folder."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import VENV
from superagent.core.console import Console, Note, Progress, activity
from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_json_object, read_text
from superagent.hooks.fields import Fields
from superagent.system.processes import RunOptions, run_process

INSTALL_SECONDS = 1800

_NPM_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")


class Step(NamedTuple):
    commands: tuple[tuple[str, ...], ...]
    makes: str = ""  # The folder that holds the result, where that is the hook's own.

    def __str__(self) -> str:
        return " && ".join(map(shlex.join, self.commands))


def install_steps(folder: Path) -> list[Step]:
    steps = []
    if node_packages(folder) or node_packages(folder, "devDependencies"):
        verb = ("ci",) if (folder / "package-lock.json").exists() else ("install", "--no-package-lock")
        steps.append(Step((("npm", *verb, "--no-audit", "--no-fund"),), "node_modules"))
    if requirements := python_requirements(folder):
        wanted = ("-r", "requirements.txt") if (folder / "requirements.txt").exists() else requirements
        pip = (f"{VENV}/bin/python", "-m", "pip", "install", "--disable-pip-version-check", *wanted)
        steps.append(Step((("python3", "-m", "venv", VENV), pip), VENV))
    if (folder / "go.mod").exists() and re.search(r"^require\b", read_text(folder / "go.mod"), re.MULTILINE):
        steps.append(Step((("go", "mod", "download"),)))
    if _toml(folder / "Cargo.toml").get("dependencies"):
        steps.append(Step((("cargo", "fetch"),)))
    return steps


def describe_install(folder: Path) -> Iterator[str]:
    """A package manager runs more code than its command line shows."""
    for step in install_steps(folder):
        yield f"to install, runs: {step}"
        if step.makes == "node_modules":
            yield from _describe_npm(folder)
        elif step.makes == VENV:
            yield f"    with the packages {', '.join(python_requirements(folder))}"


def _describe_npm(folder: Path) -> Iterator[str]:
    tables = (package_table(folder, key).values for key in ("dependencies", "devDependencies"))
    packages = (f"{name}@{version}" for table in tables for name, version in table.items())
    yield f"    with the packages {', '.join(packages)}"
    scripts = package_table(folder, "scripts").values
    yield from (f"    and its {name} script: {scripts[name]}" for name in _NPM_SCRIPTS if name in scripts)


def package_table(folder: Path, key: str) -> Fields:
    path = folder / "package.json"
    return Fields(read_json_object(path) if path.exists() else {}, path).child(key)


def node_packages(folder: Path, key: str = "dependencies") -> list[str]:
    return list(package_table(folder, key).values)


def python_requirements(folder: Path) -> list[str]:
    if (path := folder / "requirements.txt").exists():
        lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in read_text(path).splitlines())
        return list(filter(None, lines))
    path = folder / "pyproject.toml"
    return list(Fields(_toml(path), str(path)).child("project").texts("dependencies"))


def _toml(path: Path) -> JsonObject:
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(path, f"invalid TOML: {error}. Fix that line.") from None


async def install_dependencies(folder: Path, console: Console) -> None:
    """This may run the hook's code, so it needs the user's approval. A failure leaves no partial install."""
    for step in install_steps(folder):
        fresh = step.makes and not os.path.lexists(folder / step.makes)
        try:
            for command in step.commands:
                await _run(command, folder, console)
        except BaseException:
            if fresh:
                shutil.rmtree(folder / step.makes, ignore_errors=True)
            raise


async def _run(command: tuple[str, ...], folder: Path, console: Console) -> None:
    needs = f'The dependencies of hook "{folder.name}" could not be installed'
    if "/" not in command[0] and not shutil.which(command[0]):
        raise SuperagentError(f"{needs}: {command[0]} is missing. Install it, and try again.")

    def progress(line: str) -> None:
        if line.strip():
            console.show(Progress(line))

    console.show(Note(f"{folder.name}$ {shlex.join(command)}"))
    with activity(console, f"dependencies of {folder.name}"):
        run = await run_process(
            command,
            folder,
            RunOptions(INSTALL_SECONDS, on_stdout=progress, on_stderr=progress),
            env=Environment.of_process(),
        )
    if run.exit_code != 0:
        raise SuperagentError(f"{needs}: `{shlex.join(command)}` {run.ending}. Its output above says why.")
