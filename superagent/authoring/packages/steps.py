"""The commands that install a hook's packages, with one step for each package manager."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.authoring.packages.declared import node_packages, python_requirements, read_toml
from superagent.authoring.packages.headers import ScriptHeader, script_headers
from superagent.documents import read_text

_GO_REQUIRE = re.compile(r"^require\b", re.MULTILINE)


class InstallStep(NamedTuple):
    name: str  # Its key in the install record.
    commands: tuple[tuple[str, ...], ...]
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # More files that decide what is installed.
    creates: str = ""  # The folder that holds the result, if that is inside the hook.

    @property
    def program(self) -> str:
        """The program that has to be on PATH."""
        return self.commands[0][0]

    def __str__(self) -> str:
        return " && ".join(shlex.join(command) for command in self.commands)


def install_steps(folder: Path) -> list[InstallStep]:
    """Return one step for each package manager that has something to install."""
    if not folder.is_dir():
        return []
    names = set(os.listdir(folder))  # `ih list` comes here for every hook, and most have none of these.
    headers = script_headers(folder)
    steps = []
    if "package.json" in names:
        steps.append(_npm_step(folder))
    if headers or names & {"requirements.txt", "pyproject.toml", VENV}:
        steps.append(_pip_step(folder, headers))
    if "go.mod" in names:
        steps.append(_go_step(folder))
    if "Cargo.toml" in names:
        steps.append(_cargo_step(folder))
    steps += [_uv_step(header) for header in headers if header.run_by_uv]
    return [step for step in steps if step]


def _npm_step(folder: Path) -> InstallStep | None:
    wanted = node_packages(folder)
    # A plugin's are for its own repository. One of our hooks may need its compiler in order to run.
    with_dev = os.path.lexists(folder / "hook.json")
    if with_dev:
        wanted |= node_packages(folder, "devDependencies")
    if not wanted:
        return None
    if (folder / "package-lock.json").exists():
        install = ["npm", "ci"]
    else:
        install = ["npm", "install", "--no-package-lock"]
    if not with_dev:
        install.append("--omit=dev")
    archives = [version.removeprefix("file:") for version in wanted.values() if version.endswith("gz")]
    return InstallStep(
        name="npm",
        commands=((*install, "--no-audit", "--no-fund"),),
        packages=tuple(f"{name}@{version}" for name, version in wanted.items()),
        files=("package-lock.json", *archives),
        creates=NODE_MODULES,
    )


def _pip_step(folder: Path, headers: list[ScriptHeader]) -> InstallStep | None:
    from_files = python_requirements(folder)
    from_headers: list[str] = []
    for header in headers:
        if not header.run_by_uv:
            from_headers += header.dependencies
    packages = tuple(dict.fromkeys([*from_files, *from_headers]))

    create_venv = ("python3", "-m", "venv", VENV)
    if not packages:
        if (folder / VENV / "pyvenv.cfg").exists():  # Its Python may still need replacing.
            return InstallStep(name="pip", commands=(create_venv,), creates=VENV)
        return None

    arguments = packages
    if (folder / "requirements.txt").exists():
        arguments = ("-r", "requirements.txt", *dict.fromkeys(from_headers))
    install = (f"{VENV}/bin/python", "-m", "pip", "install", "--disable-pip-version-check", *arguments)
    return InstallStep(
        name="pip",
        commands=(create_venv, install),
        packages=packages,
        files=_local_python_files(folder, packages),
        creates=VENV,
    )


def _local_python_files(folder: Path, requirements: tuple[str, ...]) -> tuple[str, ...]:
    """Return the files that requirements name: wheels, other lists, and the code of local packages."""
    files: list[str] = []
    for requirement in requirements:
        if requirement.startswith(("-e", "--editable")):  # It is used where it lies.
            continue
        name = requirement.split()[-1].removeprefix("file:")
        path = folder / name
        if os.path.isfile(path):
            files.append(name)
        elif name.startswith("./") and os.path.isdir(path) and path != folder:
            files += _package_sources(path, folder)
    return tuple(files)


def _package_sources(package: Path, folder: Path) -> list[str]:
    sources = []
    for path in sorted(package.rglob("*")):
        is_built = path.is_relative_to(package / "build")
        if path.suffix in (".py", ".toml", ".cfg", ".whl") and not is_built:
            sources.append(str(path.relative_to(folder)))
    return sources


def _uv_step(header: ScriptHeader) -> InstallStep:
    return InstallStep(
        name=f"uv {header.script}",
        commands=(("uv", "sync", "--script", header.script),),
        packages=header.dependencies,
        files=(f"{header.script}.lock",),
    )


def _go_step(folder: Path) -> InstallStep | None:
    if not _GO_REQUIRE.search(read_text(folder / "go.mod")):
        return None
    return InstallStep(name="go", commands=(("go", "mod", "download"),), files=("go.mod", "go.sum"))


def _cargo_step(folder: Path) -> InstallStep | None:
    if not read_toml(folder / "Cargo.toml").get("dependencies"):
        return None
    return InstallStep(name="cargo", commands=(("cargo", "fetch"),), files=("Cargo.toml", "Cargo.lock"))
