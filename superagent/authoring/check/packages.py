"""Finds the files and packages that a Node script imports, but that are not there."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.generated import NODE_MODULES
from superagent.authoring.packages.declared import node_packages
from superagent.core.project import Project
from superagent.documents import read_json_object, read_text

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
_REQUIRE = re.compile(r"^(?:(?:const|let|var)\s[\w\s{},:$]+=\s*)?require\(", re.MULTILINE)


def node_import_problems(
    script: Path, builtin_modules: list[str], hook_folder: Path, project: Project
) -> Iterator[str]:
    """Yield a message for each import of a file or an undeclared package that is missing."""
    shown = project.display(script)
    known = {*builtin_modules, *node_packages(hook_folder)}
    source = read_text(script)
    if _REQUIRE.search(source) and "createRequire" not in source and _is_es_module(script, hook_folder):
        yield f"{shown} is an ES module, which has no require(). Use import, or rename it to .cjs."
    specifiers = _NODE_IMPORT.findall(source)
    for specifier in dict.fromkeys(specifiers):
        if specifier.startswith("."):
            if not _relative_import_exists(script, specifier):
                yield f"{shown} imports {specifier}, which does not exist. Restore it, or fix the path."
            continue
        if ":" in specifier or "#" in specifier:  # Such as node:fs, a URL or a subpath import.
            continue
        package = _package_name(specifier)
        if package not in known and not has_node_package(script.parent, package):
            install = f"cd {shlex.quote(project.display(hook_folder))} && npm install {shlex.quote(package)}"
            yield f"{shown} imports {package}, which is not installed. Run: {install}"


def _is_es_module(script: Path, hook_folder: Path) -> bool:
    if script.suffix != ".js":
        return script.suffix == ".mjs"
    for folder in script.parents:
        package_json = folder / "package.json"
        if folder.is_relative_to(hook_folder) and package_json.is_file():
            return read_json_object(package_json).get("type") == "module"
    return False


def _relative_import_exists(script: Path, specifier: str) -> bool:
    target = script.resolve().parent / specifier
    return any(os.path.exists(f"{target}{suffix}") for suffix in ("", ".js", ".json"))


def _package_name(specifier: str) -> str:
    parts = specifier.split("/")
    if specifier.startswith("@"):
        return "/".join(parts[:2])
    return parts[0]


def has_node_package(folder: Path, package: str) -> bool:
    real_folder = folder.resolve()
    searched = (real_folder, *real_folder.parents)
    return any(os.path.exists(parent / NODE_MODULES / package) for parent in searched)
