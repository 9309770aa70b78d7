"""Reads the files in which a hook declares its packages."""

import re
import tomllib
from pathlib import Path

from superagent.core.text import JsonObject
from superagent.documents import DocumentError, read_json_object, read_text
from superagent.hooks.fields import Fields

_REQUIREMENTS_COMMENT = re.compile(r"(^|\s)#.*")
_LINE_CONTINUATION = re.compile(r"\\\r?\n")


def package_json_table(folder: Path, key: str) -> Fields:
    """Return one table of the hook's package.json. It is empty if there is no such file."""
    path = folder / "package.json"
    document = read_json_object(path) if path.exists() else {}
    return Fields(document, path).child(key)


def node_packages(folder: Path, key: str = "dependencies") -> dict[str, str]:
    """Map each package in one table of package.json to the version that is asked for."""
    table = package_json_table(folder, key).values
    return {name: str(version) for name, version in table.items()}


def python_requirements(folder: Path) -> list[str]:
    """Return the lines of requirements.txt, or else the dependencies in pyproject.toml."""
    requirements = folder / "requirements.txt"
    if requirements.exists():
        return requirement_lines(requirements)
    pyproject = folder / "pyproject.toml"
    document = Fields(read_toml(pyproject), str(pyproject))
    return list(document.child("project").texts("dependencies"))


def requirement_lines(path: Path) -> list[str]:
    """Return the lines of a pip requirements file, without comments."""
    lines = _LINE_CONTINUATION.sub(" ", read_text(path)).splitlines()
    lines = [_REQUIREMENTS_COMMENT.sub("", line).strip() for line in lines]
    return [line for line in lines if line]


def read_toml(path: Path) -> JsonObject:
    """Return a TOML file's content, which is empty if there is no such file."""
    if not path.exists():
        return {}
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> JsonObject:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(path, f"invalid TOML: {error}. Fix that line.") from None
