"""list_files, project_tree, glob and grep."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from superagent.core.patterns import compile_pattern
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.globs import compile_glob
from superagent.tools.text_files import lines_of, load, resolve_path
from superagent.tools.walk import Deadline, TreeEntry, walk

SEARCH_SECONDS = 20.0
MATCH_SECONDS = 1.0
MAX_LINES = 500
MAX_LINE_CHARACTERS = 300

_FOLDER = {"type": "string", "description": "A folder (default: the project)."}


@dataclass(frozen=True)
class _Search:
    project: Project
    hidden: Callable[[Path], bool]
    args: JsonObject
    top: Path
    deadline: Deadline

    def walk(self, max_depth: int = 100) -> Iterator[TreeEntry]:
        if not self.top.is_dir():
            raise ToolError(f"{self.args['path']} is not a folder. Name a folder, or use read_file.")
        return walk(self.top, self.project.root, self.deadline, max_depth)

    def files(self, glob: str) -> Iterator[TreeEntry]:
        root = f"{self.top}/"
        pattern = compile_glob(f"./{glob.removeprefix(root)}" if glob.startswith(root) else glob)
        for entry in self.walk():
            if not entry.is_folder and pattern.fullmatch(
                entry.relative, timeout=MATCH_SECONDS, concurrent=True
            ):
                yield entry


Finder = Callable[[_Search], Iterator[str]]


def search_tools() -> list[Tool]:
    def tool(name: str, description: str, parameters: JsonObject, find: Finder, nothing: str) -> Tool:
        run = partial(_run, find, nothing)
        return builtin_tool(name, description, parameters, run)

    return [
        tool(
            "list_files",
            "List one folder, without what .gitignore excludes. Folders end with a slash.",
            object_schema(path=_FOLDER),
            lambda search: map(_label, search.walk(max_depth=1)),
            "The folder is empty, or all of it is ignored.",
        ),
        tool(
            "project_tree",
            "Show folders and files as an indented tree, without what .gitignore excludes.",
            object_schema(path=_FOLDER, depth={"type": "integer", "minimum": 1, "description": "Default 3."}),
            _tree,
            "The folder is empty, or all of it is ignored.",
        ),
        tool(
            "glob",
            "Find files by name, as in *.py (at any depth) or src/**/*.{js,ts}. Respects .gitignore.",
            object_schema("pattern", pattern={"type": "string", "minLength": 1}, path=_FOLDER),
            _glob,
            "No file matches.",
        ),
        tool(
            "grep",
            "Find lines that match a regular expression. Returns path:line:text. Respects .gitignore.",
            object_schema(
                "pattern",
                pattern={"type": "string", "minLength": 1},
                path={"type": "string", "description": "A file or folder (default: the project)."},
                glob={"type": "string", "description": "Search only these files, as in *.py."},
                ignore_case={"type": "boolean"},
            ),
            _grep,
            "No line matches.",
        ),
    ]


async def _run(find: Finder, nothing: str, args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    top = resolve_path(project, args.get("path") or ".")
    if not os.path.exists(top):
        raise ToolError(f"{args.get('path')} does not exist. Use list_files or glob to find the right path.")
    search = _Search(project, context.is_hidden, args, top, Deadline(time.monotonic() + SEARCH_SECONDS))
    try:
        return ToolResult(await asyncio.to_thread(_collect, find, search) or nothing)
    finally:
        search.deadline.cancelled.set()


def _collect(find: Finder, search: _Search) -> str:
    lines: list[str] = []
    try:
        for line in find(search):
            if len(lines) == MAX_LINES:
                lines.append(f"[Only the first {MAX_LINES} are shown. Narrow the pattern or the path.]")
                break
            lines.append(line)
    except TimeoutError:
        problem = "The search took too long and was stopped. Simplify the pattern or narrow the path."
        if not lines:
            raise ToolError(problem) from None
        lines.append(f"[{problem}]")
    return clean("\n".join(lines))


def _label(entry: TreeEntry) -> str:
    name = os.path.basename(entry.path)
    if entry.is_folder:
        return f"{name}/"
    return f"{name} (symlink)" if entry.is_link else name


def _tree(search: _Search) -> Iterator[str]:
    for entry in search.walk(max_depth=min(int(search.args.get("depth", 3)), 100)):
        yield "  " * entry.relative.count("/") + _label(entry)


def _glob(search: _Search) -> Iterator[str]:
    for entry in search.files(search.args["pattern"]):
        yield search.project.display(Path(entry.path))


def _grep(search: _Search) -> Iterator[str]:
    try:
        pattern = compile_pattern(search.args["pattern"], ignore_case=bool(search.args.get("ignore_case")))
    except ValueError as error:
        raise ToolError(
            f"The pattern is not valid: {error}. Escape literal ( [ {{ with a backslash."
        ) from None
    # A timed search of each line is slow, so a file that lacks a plain word is passed over.
    is_plain = not search.args.get("ignore_case") and pattern.pattern.replace(" ", "_").isidentifier()
    for path, text in _texts(search):
        if is_plain and pattern.pattern not in text:
            continue
        for number, line in enumerate(lines_of(text), 1):
            seconds = min(search.deadline.remaining(), MATCH_SECONDS)
            if match := pattern.search(line, timeout=seconds, concurrent=True):
                yield f"{search.project.display(path)}:{number}:{_excerpt(line, match.start())}"


def _texts(search: _Search) -> Iterator[tuple[Path, str]]:
    if not search.top.is_dir():
        if search.hidden(search.top):
            raise ToolError(f"The permission rules keep {search.args['path']} out of searches.")
        file = load(search.top, search.args["path"])
        yield search.top, file.text if file else ""
        return
    for entry in search.files(search.args.get("glob") or "*"):
        path = Path(entry.path)
        if entry.is_link or search.hidden(path):
            continue
        try:
            file = load(path, entry.relative)
        except ToolError:  # Binary, huge, unreadable or a pipe.
            continue
        yield path, file.text if file else ""


def _excerpt(line: str, position: int) -> str:
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    start = max(position - MAX_LINE_CHARACTERS // 3, 0)
    end = start + MAX_LINE_CHARACTERS
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
