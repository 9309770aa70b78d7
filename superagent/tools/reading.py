"""read_file."""

import asyncio
import io
import os
from itertools import islice

from superagent.core.errors import did_you_mean
from superagent.core.text import JsonObject, count
from superagent.core.tool import MAX_RESULT_CHARACTERS, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.tools.line_ends import count_lines, with_lf
from superagent.tools.look_alikes import refuse_look_alike
from superagent.tools.seen_files import note_shown
from superagent.tools.text_files import PATH_PARAMETER, load_text_file, real_path

DEFAULT_LINES = 2000
_INLINE_BYTES = 2**18  # A smaller file is read sooner than a thread could take it over.
_FOOTER_CHARACTERS = 200


async def _read_file(args: JsonObject, context: ToolContext) -> ToolResult:
    from superagent.core.images import image_from_file

    name = args["file_path"]
    path = real_path(context.project, name)
    is_file = os.path.isfile(path)
    if is_file and os.access(path, os.R_OK):
        image = image_from_file(path, name)
        if image:
            size = count(os.path.getsize(path), "byte")
            return ToolResult(f"{name} is an image ({image.media_type}, {size}).", images=(image,))

    if is_file and os.path.getsize(path) > _INLINE_BYTES:
        file = await asyncio.to_thread(load_text_file, path, name)
    else:
        file = load_text_file(path, name)
    if file is None:
        refuse_look_alike(context.project, path, name)
        neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        hint = did_you_mean(path.name, neighbours) or " Use glob to find it."
        raise ToolError(f"{name} does not exist.{hint}")

    first = int(args.get("offset") or 1)
    limit = int(args.get("limit") or DEFAULT_LINES)
    page = _page(file.text, first, limit)
    note_shown(context, path, file.digest)
    return ToolResult(page)


def _page(text: str, first: int, limit: int) -> str:
    """Number as many of the requested lines as fit in a result, and say where the rest start."""
    if not text:
        return "(empty file)"
    total = count_lines(text)
    if first > total:
        raise ToolError(f"The file has only {count(total, 'line')}. Use a smaller offset.")

    requested = islice(io.StringIO(with_lf(text)), first - 1, min(first - 1 + limit, total))
    shown: list[str] = []
    room = MAX_RESULT_CHARACTERS - _FOOTER_CHARACTERS
    for number, line in enumerate(requested, first):
        numbered = f"{number}\t{line}".removesuffix("\n")
        room -= len(numbered) + 1
        if room < 0 and shown:
            break
        shown.append(numbered)

    next_offset = first + len(shown)
    if next_offset <= total:
        shown.append(f"[The file has {count(total, 'line')}. Use offset {next_offset} to read on.]")
    return "\n".join(shown)


READ_FILE = builtin_tool(
    name="read_file",
    description=(
        "Read a text file. Each line comes after its number and a tab, which are not part of the file. "
        "It also shows PNG, JPEG, GIF and WebP images."
    ),
    parameters=object_schema(
        "file_path",
        file_path=PATH_PARAMETER,
        offset={"type": "integer", "minimum": 0, "description": "The first line, counted from 1."},
        limit={"type": "integer", "minimum": 1, "description": f"Lines (default {DEFAULT_LINES})."},
    ),
    run=_read_file,
)
