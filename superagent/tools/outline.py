"""The text of list_files and project_tree. A crowded folder never pushes another one out."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from superagent.core.tool import MAX_RESULT_CHARACTERS
from superagent.tools.walk import Folder, Tree, TreeEntry

# The top level may pass the limit on lines, for as long as its names fit in a result.
_MAX_TOP_CHARACTERS = MAX_RESULT_CHARACTERS - 1_000


@dataclass
class _Node:
    folder: Folder
    entries: list[TreeEntry]
    shown: list[TreeEntry] = field(default_factory=list)
    children: dict[str, "_Node"] = field(default_factory=dict)


def outline(tree: Tree, depth: int, max_lines: int) -> Iterator[str]:
    """Yield an indented tree. Upper levels come first, and the folders of a level share its lines evenly."""
    folder = tree.open_top()
    top = _Node(folder, tree.children(folder))
    _show(top, _top_entries_that_fit(top.entries))
    room = max_lines - len(top.shown)
    level = [top]
    is_cut = len(top.shown) < len(top.entries)
    for _ in range(depth - 1):
        subfolders = [(node, entry) for node in level for entry in node.shown if entry.is_folder]
        if not subfolders:
            break
        if len(subfolders) > room:
            is_cut = True
            break
        level = [_open(tree, node, entry) for node, entry in subfolders]
        smallest_first = sorted(level, key=lambda node: len(node.entries))
        for position, node in enumerate(smallest_first):
            share = room // (len(level) - position)
            if len(node.entries) <= share:
                _show(node, len(node.entries))
                room -= len(node.entries)
            else:
                # One line says how many more there are, and half of the share stays for deeper levels.
                _show(node, (share - 1) // 2)
                room -= len(node.shown) + 1
                is_cut = True
    yield from _lines(top, indent="")
    if is_cut:
        yield "[Not everything is shown. Narrow the path, or use glob.]"


def _open(tree: Tree, parent: _Node, entry: TreeEntry) -> _Node:
    folder = tree.open_child(parent.folder, os.path.basename(entry.path))
    node = _Node(folder, tree.children(folder))
    parent.children[entry.path] = node
    return node


def _folders_first(entries: list[TreeEntry]) -> list[TreeEntry]:
    return sorted(entries, key=lambda entry: not entry.is_folder)


def _show(node: _Node, number: int) -> None:
    node.shown = sorted(_folders_first(node.entries)[:number])


def _top_entries_that_fit(entries: list[TreeEntry]) -> int:
    characters = 0
    for number, entry in enumerate(_folders_first(entries)):
        characters += len(_label(entry)) + 1
        if characters > _MAX_TOP_CHARACTERS:
            return number
    return len(entries)


def _lines(node: _Node, indent: str) -> Iterator[str]:
    for entry in node.shown:
        yield indent + _label(entry)
        if entry.path in node.children:
            yield from _lines(node.children[entry.path], indent + "  ")
    left_out = len(node.entries) - len(node.shown)
    if left_out:
        yield f"{indent}[{left_out:,} more]"


def _label(entry: TreeEntry) -> str:
    name = os.path.basename(entry.path)
    if entry.is_folder:
        return f"{name}/"
    if entry.is_link:
        return f"{name} (symlink)"
    return name
