"""read_file."""

import asyncio
import os

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject, count
from superagent.core.tool import MAX_RESULT_CHARACTERS, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.text_files import PATH_PARAMETER, load_text_file, resolve_path, split_lines

DEFAULT_LINES = 2000
_INLINE_BYTES = 2**18  # A smaller file is read sooner than a thread could take it over.
_FOOTER_CHARACTERS = 200


async def _read_file(args: JsonObject, context: ToolContext) -> ToolResult:
    name = args["file_path"]
    path = resolve_path(context.project, name)
    if os.path.isfile(path) and os.path.getsize(path) > _INLINE_BYTES:
        file = await asyncio.to_thread(load_text_file, path, name)
    else:
        file = load_text_file(path, name)
    if file is None:
        neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        hint = did_you_mean(path.name, neighbours) or " Use glob to find it."
        raise ToolError(f"{name} does not exist.{hint}")

    context.host.note_file(str(path), file.digest)
    first = int(args.get("offset") or 1)
    limit = int(args.get("limit") or DEFAULT_LINES)
    return ToolResult(_page(split_lines(file.text), first, limit))


def _page(lines: list[str], first: int, limit: int) -> str:
    """Number as many of the requested lines as fit in a result, and say where the rest start."""
    if not lines:
        return "(empty file)"
    if first > len(lines):
        raise ToolError(f"The file has only {count(len(lines), 'line')}. Use a smaller offset.")

    requested = lines[first - 1 : first - 1 + limit]
    shown: list[str] = []
    room = MAX_RESULT_CHARACTERS - _FOOTER_CHARACTERS
    for number, line in enumerate(requested, first):
        numbered = f"{number}\t{line}"
        room -= len(numbered) + 1
        if room < 0 and shown:
            break
        shown.append(numbered)

    next_offset = first + len(shown)
    if next_offset <= len(lines):
        shown.append(f"[The file has {count(len(lines), 'line')}. Use offset {next_offset} to read on.]")
    return "\n".join(shown)


READ_FILE = builtin_tool(
    name="read_file",
    description=(
        "Read a text file. Each line comes after its number and a tab, which are not part of the file."
    ),
    parameters=object_schema(
        "file_path",
        file_path=PATH_PARAMETER,
        offset={"type": "integer", "minimum": 0, "description": "The first line, counted from 1."},
        limit={"type": "integer", "minimum": 1, "description": f"Lines (default {DEFAULT_LINES})."},
    ),
    run=_read_file,
)
