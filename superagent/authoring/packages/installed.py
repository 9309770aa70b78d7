"""Reads what a hook's node_modules and .venv hold. Nothing in them is run."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from superagent.authoring.generated import NODE_MODULES, VENV
from superagent.authoring.packages.declared import node_packages
from superagent.core.errors import ConfigError
from superagent.core.text import JsonObject
from superagent.documents import read_json_object, read_text

# An exact version, or a range that starts at one: 1.2.3, ^1.2.3 or ~1.2.3.
_SIMPLE_RANGE = re.compile(r"(?P<operator>[\^~]?)(?P<version>\d+\.\d+\.\d+)")
_VENV_VERSION = re.compile(r"^version(?:_info)?\s*=\s*(\d+\.\d+)", re.MULTILINE)
_VERSIONED_PYTHON = re.compile(r"python(\d+\.\d+)")


def unmet_node_packages(folder: Path) -> list[str]:
    """Return the dependencies that node_modules lacks, or has in another version than is asked for."""
    locked = _locked_versions(folder)
    unmet = []
    for name, wanted in node_packages(folder).items():
        exact = locked.get(f"{NODE_MODULES}/{name}", wanted)
        if not all(_is_node_package_met(folder, name, version) for version in {wanted, exact}):
            unmet.append(name)
    return unmet


def _locked_versions(folder: Path) -> dict[str, str]:
    """Map each package's path to its version in package-lock.json."""
    packages = _read_or_empty(folder / "package-lock.json").get("packages")
    if not isinstance(packages, dict):
        return {}
    versions = {}
    for path, entry in packages.items():
        if isinstance(entry, dict) and "version" in entry:
            versions[path] = str(entry["version"])
    return versions


def _is_node_package_met(folder: Path, name: str, wanted: str) -> bool:
    package = folder / NODE_MODULES / name
    if not os.path.exists(package):
        return False
    source = folder / wanted.removeprefix("file:")
    if wanted.startswith("file:") and package.is_symlink() and os.path.isdir(source):
        return package.resolve() == source.resolve()
    version = str(_read_or_empty(package / "package.json").get("version"))
    return _may_satisfy(version, wanted)


def _may_satisfy(version: str, wanted: str) -> bool:
    """Compare a version with a simple range. Any other range gets the benefit of the doubt."""
    found = _SIMPLE_RANGE.fullmatch(version)
    asked = _SIMPLE_RANGE.fullmatch(wanted)
    if found is None or asked is None:
        return True
    numbers = [int(part) for part in found["version"].split(".")]
    lowest = [int(part) for part in asked["version"].split(".")]
    fixed_parts = {"^": 1, "~": 2, "": 3}[asked["operator"]]
    return numbers >= lowest and numbers[:fixed_parts] == lowest[:fixed_parts]


def _read_or_empty(path: Path) -> JsonObject:
    if not os.path.isfile(path):
        return {}
    try:
        return read_json_object(path)
    except ConfigError:  # npm says what is wrong with it, when it matters.
        return {}


def python_distributions(folder: Path) -> list[str]:
    """Return "NAME-VERSION" for each package in the hook's .venv."""
    return sorted(path.stem for path in (folder / VENV).glob("lib/python*/site-packages/*.dist-info"))


def unmet_python_packages(folder: Path, requirements: Iterable[str]) -> list[str]:
    """Return the named requirements that .venv lacks, or has in a version that they rule out."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    versions = {}
    for distribution in python_distributions(folder):
        name, _, version = distribution.rpartition("-")
        versions[canonicalize_name(name)] = version

    unmet = []
    for line in requirements:
        try:
            requirement = Requirement(line.partition(" --hash")[0])
        except InvalidRequirement:  # A path, a URL or an option names no package.
            continue
        if requirement.marker or os.path.isfile(folder / requirement.name):
            continue  # It may be for another system, or it is an archive's file name.
        installed = versions.get(canonicalize_name(requirement.name))
        if installed is None or not requirement.specifier.contains(installed, prereleases=True):
            unmet.append(requirement.name)
    return unmet


def venv_python(folder: Path) -> str:
    """Return the real path of the interpreter behind the hook's .venv."""
    return os.path.realpath(folder / VENV / "bin/python")


def venv_fault(folder: Path) -> str:
    """Say why the .venv's Python can no longer use its packages, or return ""."""
    venv = folder / VENV
    interpreter = Path(venv_python(folder))
    links = [path for path in (venv / "bin/python", venv / "bin/python3") if os.path.lexists(path)]
    if not links or not all(os.path.exists(link) for link in links):
        return f"The Python of its {VENV} is gone."

    config = venv / "pyvenv.cfg"
    made_with = _VENV_VERSION.search(read_text(config)) if config.is_file() else None
    current = _VERSIONED_PYTHON.match(interpreter.name)
    if made_with and current and made_with[1] != current[1]:
        return f"The Python of its {VENV} has changed from {made_with[1]} to {current[1]}."
    return ""
