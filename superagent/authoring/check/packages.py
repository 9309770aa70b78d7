"""Finds the packages that a hook declares or imports, but that are not installed."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.generated import NODE_MODULES
from superagent.authoring.packages.declared import node_packages, python_requirements
from superagent.authoring.packages.steps import install_steps
from superagent.core.project import HOOKS_FOLDER, Project
from superagent.documents import read_text

# An indented import may be guarded or optional, so only those at the margin count.
_NODE_IMPORT = re.compile(
    r"""
    ^(?:
        import\s+(?:[\w\s{},*$]+\sfrom\s*)?             # import "x", or import names from "x"
      | (?:const|let|var)\s[\w\s{},:$]+=\s*require\(    # const names = require("x")
    )
    ["']([^"']+)["']
    """,
    re.MULTILINE | re.VERBOSE,
)
# A line with a `;` marker may be for another system, and a path or a URL does not name its package.
_PLAIN_REQUIREMENT = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~@][^;]*)?$")


def declared_python_packages(folder: Path) -> list[str]:
    """Return the names of the packages that a hook with a folder of its own requires on every system."""
    if folder.parent.name != HOOKS_FOLDER:
        return []
    names = []
    for line in python_requirements(folder):
        requirement = _PLAIN_REQUIREMENT.match(line)
        if requirement:
            names.append(requirement["name"])
    return names


def node_import_problems(
    script: Path, builtin_modules: list[str], hook_folder: Path, project: Project
) -> Iterator[str]:
    """Yield a message for each import of a file or an undeclared package that is missing."""
    shown = project.display(script)
    known = {*builtin_modules, *node_packages(hook_folder)}
    specifiers = _NODE_IMPORT.findall(read_text(script))
    for specifier in dict.fromkeys(specifiers):
        if specifier.startswith("."):
            if not _relative_import_exists(script, specifier):
                yield f"{shown} imports {specifier}, which does not exist. Restore it, or fix the path."
            continue
        if ":" in specifier or "#" in specifier:  # Such as node:fs, a URL or a subpath import.
            continue
        package = _package_name(specifier)
        if package not in known and not _has_node_package(script.parent, package):
            install = f"cd {shlex.quote(project.display(hook_folder))} && npm install {shlex.quote(package)}"
            yield f"{shown} imports {package}, which is not installed. Run: {install}"


def _relative_import_exists(script: Path, specifier: str) -> bool:
    target = script.resolve().parent / specifier
    return any(os.path.exists(f"{target}{suffix}") for suffix in ("", ".js", ".json"))


def _package_name(specifier: str) -> str:
    parts = specifier.split("/")
    if specifier.startswith("@"):
        return "/".join(parts[:2])
    return parts[0]


def _has_node_package(folder: Path, package: str) -> bool:
    real_folder = folder.resolve()
    searched = (real_folder, *real_folder.parents)
    return any(os.path.exists(parent / NODE_MODULES / package) for parent in searched)


def missing_node_packages(folder: Path, project: Project) -> Iterator[str]:
    missing = [name for name in node_packages(folder) if not _has_node_package(folder, name)]
    if missing:
        yield not_installed_message(missing, NODE_MODULES, folder, project)


def not_installed_message(names: list[str], install_folder: str, hook_folder: Path, project: Project) -> str:
    """Name the missing packages, with the command that creates `install_folder`."""
    steps = {step.creates: step for step in install_steps(hook_folder)}
    command = f"cd {shlex.quote(project.display(hook_folder))} && {steps[install_folder]}"
    return f"Its dependencies are not installed ({', '.join(names)}). Run: {command}"
