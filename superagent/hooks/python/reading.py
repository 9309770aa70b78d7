"""What can be told about a Python hook's file without running it."""

import ast
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from superagent.documents import MAX_BYTES
from superagent.hooks.python.siblings import files_for, is_installed, source_of


def imported_files(path: Path) -> list[Path]:
    """The siblings that it imports, at any depth. A missing one counts, so that its arrival is a change."""
    files = [path]
    for file in files:
        for node in ast.walk(_parse(file)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                files += [
                    each for each in dict.fromkeys(_files(node, file, path.parent)) if each not in files
                ]
    return files[1:]


def lacks_execute(path: Path, name: str) -> bool:
    """Without a name, whether every class does. One with another base or a decorator may get it there."""
    classes = [node for node in _parse(path).body if isinstance(node, ast.ClassDef)]
    meant = [each for each in classes if each.name == name or (not name and each.bases)]
    return bool(meant) and all(
        [ast.unparse(base).rpartition(".")[2] for base in each.bases] == ["BaseHook"]
        and not each.decorator_list
        and not any(
            "execute" in (getattr(node, "name", ""), getattr(node, "id", "")) for node in ast.walk(each)
        )
        for each in meant
    )


def _parse(path: Path) -> ast.Module:
    """Empty where it does not parse, which a run and `ih check` both report."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return ast.Module([], [])


def _files(node: ast.Import | ast.ImportFrom, importer: Path, folder: Path) -> Iterator[Path]:
    level, module = (node.level, node.module) if isinstance(node, ast.ImportFrom) else (0, None)
    if level > len(importer.relative_to(folder).parts):
        return
    for alias in node.names:
        parts = (f"{module}.{alias.name}" if module else alias.name).split(".")
        if not level and is_installed(parts[0]):
            continue
        place = importer.parents[level - 1] if level else folder
        for number, part in enumerate(parts, 1):
            may_be_attribute = isinstance(node, ast.ImportFrom) and number == len(parts) and source_of(place)
            place /= part
            if source := source_of(place):
                yield source
            elif part != "*" and not may_be_attribute:
                yield from files_for(place)
            if not os.path.isdir(place):
                break
