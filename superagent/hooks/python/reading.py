"""What can be told about a Python hook's file without running it."""

import ast
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from superagent.documents import MAX_BYTES
from superagent.hooks.python.siblings import find_source, is_installed, possible_sources


def imported_files(path: Path) -> list[Path]:
    """Return the sibling files that this file imports, directly or not.

    A file that is imported but missing is listed too, so that its arrival counts as a change.
    """
    files = [path]
    for importer in files:  # The list grows as imports are found.
        for node in ast.walk(_parse(importer)):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            for file in _files_of_import(node, importer, path.parent):
                if file not in files:
                    files.append(file)
    return files[1:]


def lacks_execute(path: Path, name: str) -> bool:
    """Tell whether the named class surely has no `execute`. Without a name, whether no subclass has one."""
    classes = [node for node in _parse(path).body if isinstance(node, ast.ClassDef)]
    if name:
        candidates = [node for node in classes if node.name == name]
    else:
        candidates = [node for node in classes if node.bases]
    if not candidates:
        return False
    return not any(_may_have_execute(node) for node in candidates)


def _may_have_execute(class_node: ast.ClassDef) -> bool:
    base_names = [ast.unparse(base).rpartition(".")[2] for base in class_node.bases]
    if base_names != ["BaseHook"] or class_node.decorator_list:
        return True  # Another base or a decorator may supply it.
    for node in ast.walk(class_node):
        # A definition has a `name`, and the target of an assignment has an `id`.
        if "execute" in (getattr(node, "name", ""), getattr(node, "id", "")):
            return True
    return False


def _parse(path: Path) -> ast.Module:
    """Return an empty module if the file does not parse. A run and `ih check` both report that."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(path.read_bytes())
    return ast.Module(body=[], type_ignores=[])


def _files_of_import(node: ast.Import | ast.ImportFrom, importer: Path, folder: Path) -> Iterator[Path]:
    """Yield the files in the hook's folder that one import statement may load."""
    level = 0
    prefix = ""
    if isinstance(node, ast.ImportFrom):
        level = node.level
        if node.module:
            prefix = f"{node.module}."
    if level > len(importer.relative_to(folder).parts):  # It leads out of the folder.
        return
    start = importer.parents[level - 1] if level else folder
    for alias in node.names:
        parts = (prefix + alias.name).split(".")
        if level or not is_installed(parts[0]):
            yield from _files_of_dotted_name(start, parts, is_from_import=isinstance(node, ast.ImportFrom))


def _files_of_dotted_name(start: Path, parts: list[str], *, is_from_import: bool) -> Iterator[Path]:
    parent = start
    for index, part in enumerate(parts):
        location = parent / part
        source = find_source(location)
        if source:
            yield source
        elif part != "*":
            # In `from package import name`, the name may be defined by the package itself.
            is_last = index == len(parts) - 1
            may_be_attribute = is_from_import and is_last and find_source(parent) is not None
            if not may_be_attribute:
                yield from possible_sources(location)
        if not os.path.isdir(location):
            break
        parent = location
