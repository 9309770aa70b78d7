"""list_files, project_tree, glob and grep."""

import asyncio
import os
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

from superagent.core.text import JsonObject, clean
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.globs import compile_glob, glob_reach
from superagent.tools.outline import outline
from superagent.tools.search_call import Search
from superagent.tools.text_files import resolve_path
from superagent.tools.walk import MAX_FOLDER_DEPTH, Deadline

SEARCH_SECONDS = 20.0
MATCH_SECONDS = 1.0
MAX_LINES = 500
MAX_CONTEXT_LINES = 50
DEFAULT_TREE_DEPTH = 3

_FOLDER_PARAMETER = {"type": "string", "description": "A folder (default: the project)."}
_EMPTY_FOLDER = "The folder is empty, or all of it is ignored."

Lines = Generator[str, None, None]
Finder = Callable[[Search], Lines]


async def _run_search(find: Finder, args: JsonObject, context: ToolContext, *, if_empty: str) -> ToolResult:
    top = resolve_path(context.project, args.get("path") or ".")
    if not os.path.exists(top):
        raise ToolError(f"{args.get('path')} does not exist. Use list_files or glob to find the right path.")
    deadline = Deadline(time.monotonic() + SEARCH_SECONDS)
    search = Search(args, context, top, deadline, MATCH_SECONDS)
    try:
        return ToolResult(await asyncio.to_thread(_collect, find, search, if_empty))
    finally:
        deadline.cancelled.set()  # This stops the thread when the turn is interrupted.


def _collect(find: Finder, search: Search, if_empty: str) -> str:
    try:
        lines = list(find(search))
    except TimeoutError:
        raise ToolError(search.too_slow()) from None
    notes = search.notes(found_any=bool(lines))
    return clean("\n".join([*(lines or [if_empty]), *notes]))


def _bounded(found: Lines, search: Search) -> Lines:
    """Yield what is found until the limit on lines or on time, and then say which it was."""
    number = 0
    try:
        with closing(found):
            for number, line in enumerate(found, 1):
                if number > MAX_LINES:
                    search.is_cut = True
                    yield f"[Only the first {MAX_LINES} are shown. Narrow the pattern or the path.]"
                    return
                yield line
    except TimeoutError:
        if not number:
            raise
        search.is_cut = True
        yield f"[{search.too_slow()}]"


def _list_files(search: Search) -> Lines:
    search.require_folder()
    yield from outline(search.tree, 1, MAX_LINES)


def _project_tree(search: Search) -> Lines:
    search.require_folder()
    depth = int(search.args.get("depth", DEFAULT_TREE_DEPTH))
    yield from outline(search.tree, min(depth, MAX_FOLDER_DEPTH), MAX_LINES)


def _glob(search: Search) -> Lines:
    return _bounded(_matching_files(search), search)


def _matching_files(search: Search) -> Lines:
    search.require_folder()
    glob = search.relative_glob(search.args["pattern"])
    pattern = compile_glob(glob)
    reach = glob_reach(glob)
    # What the pattern spells out is asked for by name, and so is found even if it is ignored.
    start = search.tree.open_below_top(reach.folders, even_if_ignored=True)
    if start is None:
        return
    if reach.name in start.files and reach.name != ".git" and start.ignores(reach.name):
        yield search.display(start.path + reach.name)
    for entry in search.tree.entries(start, reach.depth):
        search.position = entry.path
        if entry.is_folder:
            continue
        if pattern.fullmatch(entry.relative, timeout=MATCH_SECONDS, concurrent=True):
            yield search.display(entry.path)


def _grep(search: Search) -> Lines:
    from superagent.tools.grep import matching_lines

    return _bounded(matching_lines(search), search)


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
        context={
            "type": "integer",
            "minimum": 0,
            "maximum": MAX_CONTEXT_LINES,
            "description": "Lines to show before and after each match, as path-line-text.",
        },
    ),
    argument_aliases={"-C": "context", "context_lines": "context"},
    run=partial(_run_search, _grep, if_empty="No line matches."),
)
