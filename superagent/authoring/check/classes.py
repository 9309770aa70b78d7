"""Finds, from the source alone, a Python hook's class that could never be called."""

import ast

from superagent.core.project import Project
from superagent.hooks.python.reading import lacks_execute
from superagent.hooks.runners.python import PythonClass

_HOOK_BASE = "BaseHook"
_KNOWN_BASES = {_HOOK_BASE, "ABC", "object"}

_Classes = dict[str, ast.ClassDef]


def class_faults(action: PythonClass, project: Project) -> list[str]:
    """Say why none of the classes that the action may mean can be called."""
    path = action.file.path
    if lacks_execute(path, action.name):
        return []  # The loader warns of this.
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []  # The other checks report these.

    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    messages = []
    for node in _candidates(action.name, classes):
        fault = _fault(node, classes)
        if not fault:
            return []
        messages.append(f"{project.display(path)}: the class {node.name} {fault}")
    return messages


def _candidates(name: str, classes: _Classes) -> list[ast.ClassDef]:
    """Return the classes that a name may mean: by class name, or else by `name` attribute."""
    if not name:
        return [node for node in classes.values() if node.bases]
    if name in classes:
        return [classes[name]]
    return [node for node in classes.values() if _members(node).get("name") == name]


def _fault(node: ast.ClassDef, classes: _Classes) -> str:
    ancestors, imported_bases = _ancestry(node, classes)
    # Code from elsewhere, in a base or a decorator, could supply whatever seems to be missing.
    if not imported_bases <= _KNOWN_BASES or any(ancestor.decorator_list for ancestor in ancestors):
        return ""
    if _HOOK_BASE not in imported_bases:
        return f"does not extend {_HOOK_BASE}. Write: class {node.name}({_HOOK_BASE})"
    if not any("execute" in _members(ancestor) for ancestor in ancestors):
        return "lacks `execute`. Add: async def execute(self, coder, metadata)"
    return ""


def _ancestry(node: ast.ClassDef, classes: _Classes) -> tuple[list[ast.ClassDef], set[str]]:
    """Return the class with its ancestors in this file, and the names of their bases from elsewhere."""
    ancestors = [node]
    imported_bases = set()
    for ancestor in ancestors:  # The list grows during the loop.
        for base in ancestor.bases:
            name = ast.unparse(base)
            if name not in classes:
                imported_bases.add(name.rpartition(".")[2])
            elif classes[name] not in ancestors:
                ancestors.append(classes[name])
    return ancestors, imported_bases


def _members(node: ast.ClassDef) -> dict[str, object]:
    """Map the names that a class body may bind to their constant values, or to None."""
    members: dict[str, object] = {}
    pending: list[ast.AST] = list(node.body)
    for child in pending:  # The list grows during the loop.
        match child:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                members[name] = None
            case (
                ast.Assign(targets=[ast.Name(id=name), *_], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=value)
            ):
                members[name] = value.value if isinstance(value, ast.Constant) else None
            case _:
                pending += ast.iter_child_nodes(child)
    return members
