"""Finds, from the source alone, a Python hook's class that could never be called."""

import ast
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.hooks.python.reading import lacks_execute
from superagent.hooks.runners.python import PythonClass

_BASE = "BaseHook"
_PLAIN_BASES = (_BASE, "ABC", "object")


def class_faults(action: PythonClass, project: Project) -> Iterator[str]:
    """Says nothing of a class that is built on, or decorated by, code from elsewhere."""
    if lacks_execute(action.file.path, action.name):
        return  # The loader warns of the plain case.
    try:
        tree = ast.parse(action.file.path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return  # The other checks report these.
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    faults = {name: _fault(node, classes) for name, node in classes.items()}
    if not action.name:
        meant = [name for name, node in classes.items() if node.bases]
    elif action.name in classes:
        meant = [action.name]
    else:
        meant = [name for name, node in classes.items() if _members(node).get("name") == action.name]
    if all(faults[name] for name in meant):
        for name in meant:
            yield f"{project.display(action.file.path)}: the class {name} {faults[name]}"


def _fault(node: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> str:
    lineage, foreign = [node], set[str]()
    for each in lineage:
        for base in map(ast.unparse, each.bases):
            if base not in classes:
                foreign.add(base.rpartition(".")[2])
            elif classes[base] not in lineage:
                lineage.append(classes[base])
    if not foreign <= set(_PLAIN_BASES) or any(each.decorator_list for each in lineage):
        return ""
    if _BASE not in foreign:
        return f"does not extend {_BASE}. Write: class {node.name}({_BASE})"
    if not any("execute" in _members(each) for each in lineage):
        return "lacks `execute`. Add: async def execute(self, coder, metadata)"
    return ""


def _members(node: ast.ClassDef) -> dict[str, object]:
    """The names that its body may bind, each with its value where that is a constant."""
    members: dict[str, object] = {}
    pending: list[ast.AST] = [*node.body]
    for each in pending:
        match each:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                members[name] = None
            case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(ast.Name(name), _, value):
                members[name] = value.value if isinstance(value, ast.Constant) else None
            case _:
                pending += ast.iter_child_nodes(each)
    return members
