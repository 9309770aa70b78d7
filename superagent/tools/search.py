"""list_files, project_tree, glob and grep."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from superagent.core.patterns import compile_pattern
from superagent.core.text import JsonObject, clean
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.globs import compile_glob
from superagent.tools.text_files import load_text_file, resolve_path, split_lines
from superagent.tools.walk import MAX_FOLDER_DEPTH, Deadline, TreeEntry, walk

SEARCH_SECONDS = 20.0
MATCH_SECONDS = 1.0
MAX_LINES = 500
MAX_LINE_CHARACTERS = 300
DEFAULT_TREE_DEPTH = 3

_FOLDER_PARAMETER = {"type": "string", "description": "A folder (default: the project)."}
_EMPTY_FOLDER = "The folder is empty, or all of it is ignored."


@dataclass(frozen=True)
class _Search:
    """One call of a search tool."""

    args: JsonObject
    context: ToolContext
    top: Path  # The file or folder that is searched.
    deadline: Deadline

    def entries(self, max_depth: int = MAX_FOLDER_DEPTH) -> Iterator[TreeEntry]:
        if not self.top.is_dir():
            raise ToolError(f"{self.args['path']} is not a folder. Name a folder, or use read_file.")
        return walk(self.top, self.context.project, self.deadline, max_depth)

    def files_matching(self, glob: str) -> Iterator[TreeEntry]:
        absolute_prefix = f"{self.top}/"
        if glob.startswith(absolute_prefix):
            glob = "./" + glob.removeprefix(absolute_prefix)
        pattern = compile_glob(glob)
        for entry in self.entries():
            if entry.is_folder:
                continue
            if pattern.fullmatch(entry.relative, timeout=MATCH_SECONDS, concurrent=True):
                yield entry


# Yields the lines of a search's result.
Finder = Callable[[_Search], Iterator[str]]


async def _run_search(find: Finder, args: JsonObject, context: ToolContext, *, if_empty: str) -> ToolResult:
    top = resolve_path(context.project, args.get("path") or ".")
    if not os.path.exists(top):
        raise ToolError(f"{args.get('path')} does not exist. Use list_files or glob to find the right path.")
    deadline = Deadline(time.monotonic() + SEARCH_SECONDS)
    try:
        text = await asyncio.to_thread(_collect, find, _Search(args, context, top, deadline))
    finally:
        deadline.cancelled.set()  # This stops the thread when the turn is interrupted.
    return ToolResult(text or if_empty)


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


def _list_files(search: _Search) -> Iterator[str]:
    for entry in search.entries(max_depth=1):
        yield _label(entry)


def _project_tree(search: _Search) -> Iterator[str]:
    depth = int(search.args.get("depth", DEFAULT_TREE_DEPTH))
    for entry in search.entries(max_depth=min(depth, MAX_FOLDER_DEPTH)):
        indent = "  " * entry.relative.count("/")
        yield indent + _label(entry)


def _label(entry: TreeEntry) -> str:
    name = os.path.basename(entry.path)
    if entry.is_folder:
        return f"{name}/"
    if entry.is_link:
        return f"{name} (symlink)"
    return name


def _glob(search: _Search) -> Iterator[str]:
    for entry in search.files_matching(search.args["pattern"]):
        yield search.context.project.display(Path(entry.path))


def _grep(search: _Search) -> Iterator[str]:
    ignore_case = bool(search.args.get("ignore_case"))
    try:
        pattern = compile_pattern(search.args["pattern"], ignore_case=ignore_case)
    except ValueError as error:
        raise ToolError(
            f"The pattern is not valid: {error}. Escape literal ( [ {{ with a backslash."
        ) from None
    # A timed search of each line is slow, so a file that lacks a literal pattern is skipped.
    is_literal = not ignore_case and pattern.pattern.replace(" ", "_").isidentifier()
    for path, text in _texts_to_search(search):
        if is_literal and pattern.pattern not in text:
            continue
        for number, line in enumerate(split_lines(text), 1):
            seconds = min(search.deadline.remaining(), MATCH_SECONDS)
            match = pattern.search(line, timeout=seconds, concurrent=True)
            if match:
                yield f"{search.context.project.display(path)}:{number}:{_excerpt(line, match.start())}"


def _texts_to_search(search: _Search) -> Iterator[tuple[Path, str]]:
    if not search.top.is_dir():
        if search.context.is_hidden(search.top):
            raise ToolError(f"The permission rules keep {search.args['path']} out of searches.")
        file = load_text_file(search.top, search.args["path"])
        if file:
            yield search.top, file.text
        return
    for entry in search.files_matching(search.args.get("glob") or "*"):
        path = Path(entry.path)
        if entry.is_link or search.context.is_hidden(path):
            continue
        try:
            file = load_text_file(path, entry.relative)
        except ToolError:  # It is binary, huge, unreadable or a pipe.
            continue
        if file:
            yield path, file.text


def _excerpt(line: str, position: int) -> str:
    """Cut a long line down to the part around the position."""
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    start = max(position - MAX_LINE_CHARACTERS // 3, 0)
    end = start + MAX_LINE_CHARACTERS
    excerpt = line[start:end]
    if start > 0:
        excerpt = f"…{excerpt}"
    if end < len(line):
        excerpt = f"{excerpt}…"
    return excerpt


LIST_FILES = builtin_tool(
    name="list_files",
    description="List one folder, without what .gitignore excludes. Folders end with a slash.",
    parameters=object_schema(path=_FOLDER_PARAMETER),
    run=partial(_run_search, _list_files, if_empty=_EMPTY_FOLDER),
)
PROJECT_TREE = builtin_tool(
    name="project_tree",
    description="Show folders and files as an indented tree, without what .gitignore excludes.",
    parameters=object_schema(
        path=_FOLDER_PARAMETER,
        depth={"type": "integer", "minimum": 1, "description": f"Default {DEFAULT_TREE_DEPTH}."},
    ),
    run=partial(_run_search, _project_tree, if_empty=_EMPTY_FOLDER),
)
GLOB = builtin_tool(
    name="glob",
    description="Find files by name, as in *.py (at any depth) or src/**/*.{js,ts}. Respects .gitignore.",
    parameters=object_schema("pattern", pattern={"type": "string", "minLength": 1}, path=_FOLDER_PARAMETER),
    run=partial(_run_search, _glob, if_empty="No file matches."),
)
GREP = builtin_tool(
    name="grep",
    description="Find lines that match a regular expression. Returns path:line:text. Respects .gitignore.",
    parameters=object_schema(
        "pattern",
        pattern={"type": "string", "minLength": 1},
        path={"type": "string", "description": "A file or folder (default: the project)."},
        glob={"type": "string", "description": "Search only these files, as in *.py."},
        ignore_case={"type": "boolean"},
    ),
    run=partial(_run_search, _grep, if_empty="No line matches."),
)
