"""read_file, file_write and file_edit."""

import asyncio
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.text import JsonObject, count
from superagent.core.tool import (
    MAX_RESULT_CHARACTERS,
    Tool,
    ToolContext,
    ToolError,
    ToolResult,
    object_schema,
)
from superagent.core.tool_table import builtin_tool
from superagent.system.storage import write_atomically
from superagent.tools.diffs import unified_diff
from superagent.tools.text_files import TextFile, lines_of, load, resolve_path

DEFAULT_LINES = 2000
_INLINE_BYTES = 2**18  # A smaller file is read sooner than a thread could take it over.

_PATH = {"type": "string", "description": "Relative to the project's folder, or absolute."}

Rewrite = Callable[[TextFile | None, JsonObject], str]


def file_tools() -> list[Tool]:
    def edit_tool(name: str, description: str, parameters: JsonObject, rewrite: Rewrite) -> Tool:
        run, preview = partial(_apply, rewrite), partial(_preview, rewrite)
        return builtin_tool(name, description, parameters, run, preview=preview)

    return [
        builtin_tool(
            "read_file",
            "Read a text file. Each line comes after its number and a tab, which are not part of the file.",
            object_schema(
                "file_path",
                file_path=_PATH,
                offset={"type": "integer", "minimum": 0, "description": "The first line, counted from 1."},
                limit={"type": "integer", "minimum": 1, "description": f"Lines (default {DEFAULT_LINES})."},
            ),
            _read,
        ),
        edit_tool(
            "file_write",
            "Create a file and its folders, or replace all of a file. To change a part, use file_edit.",
            object_schema("file_path", "content", file_path=_PATH, content={"type": "string"}),
            _whole_content,
        ),
        edit_tool(
            "file_edit",
            "Replace exact text in a file. Read the file first.",
            object_schema(
                "file_path",
                "old_string",
                "new_string",
                file_path=_PATH,
                old_string={"type": "string", "description": "Must occur once, with the same indentation."},
                new_string={"type": "string"},
                replace_all={"type": "boolean", "description": "Replace every occurrence."},
            ),
            _replacement,
        ),
    ]


@dataclass(frozen=True)
class _Change:
    path: Path
    before: TextFile | None
    data: bytes
    after: TextFile
    diff: str


async def _read(args: JsonObject, context: ToolContext) -> ToolResult:
    path = resolve_path(context.project, args["file_path"])
    if os.path.isfile(path) and os.path.getsize(path) > _INLINE_BYTES:
        file = await asyncio.to_thread(load, path, args["file_path"])
    else:
        file = load(path, args["file_path"])
    if file is None:
        neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        hint = did_you_mean(path.name, neighbours) or " Use glob to find it."
        raise ToolError(f"{args['file_path']} does not exist.{hint}")
    context.host.note_file(str(path), file.digest)
    first, limit = int(args.get("offset") or 1), int(args.get("limit") or DEFAULT_LINES)
    return ToolResult(_page(lines_of(file.text), first, limit))


def _preview(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> str:
    change = _plan(rewrite, args, context)
    context.host.note_file(str(change.path), change.before.digest if change.before else "absent")
    return change.diff


async def _apply(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> ToolResult:
    # No await from here on: nothing can come between the check and the write, or interrupt it.
    change = _plan(rewrite, args, context)
    name = context.project.display(change.path)
    if change.before == change.after:
        return ToolResult(f"{name} already has this content.")
    try:
        write_atomically(change.path, change.data)
    except SuperagentError as error:
        raise ToolError(str(error)) from None
    context.host.note_file(str(change.path), change.after.digest)
    verb, lines = "Updated" if change.before else "Created", len(lines_of(change.after.text))
    return ToolResult(f"{verb} {name} ({count(lines, 'line')}).", diff=change.diff)


def _plan(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> _Change:
    name = args["file_path"]
    path = resolve_path(context.project, name)
    if name.endswith("/"):
        raise ToolError(f"{name} names a folder. Name a file.")
    before = load(path, name)
    if before and context.host.seen_digest(str(path)) not in (None, before.digest):
        raise ToolError(f"{name} has changed since it was read. Read it again, then redo the edit.")
    if before and not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only. Ask the user before you change its mode.")
    form, text = before or TextFile(), rewrite(before, args)
    diff = unified_diff(context.project.display(path), form.text, text)
    mark = form.mark or ("\ufeff" if text.startswith("\ufeff") else "")
    after = TextFile(text.removeprefix("\ufeff"), form.encoding, mark)
    return _Change(path, before, after.encode(), after, diff)


def _page(lines: list[str], first: int, limit: int) -> str:
    if not lines:
        return "(empty file)"
    if first > len(lines):
        raise ToolError(f"The file has only {count(len(lines), 'line')}. Use a smaller offset.")
    shown: list[str] = []
    room = MAX_RESULT_CHARACTERS - 200
    for number, line in enumerate(lines[first - 1 : first - 1 + limit], first):
        numbered = f"{number}\t{line}"
        room -= len(numbered) + 1
        if room < 0 and shown:
            break
        shown.append(numbered)
    if (following := first + len(shown)) <= len(lines):
        shown.append(f"[The file has {count(len(lines), 'line')}. Use offset {following} to read on.]")
    return "\n".join(shown)


def _with_line_ends(text: str, file: TextFile) -> str:
    return text.replace("\r\n", "\n").replace("\n", file.newline)


def _whole_content(file: TextFile | None, args: JsonObject) -> str:
    content: str = args["content"]
    return _with_line_ends(content, file) if file and "\n" in file.text else content


def _replacement(file: TextFile | None, args: JsonObject) -> str:
    name, old, new = args["file_path"], args["old_string"], args["new_string"]
    if file is None:
        raise ToolError(f"{name} does not exist. Use file_write to create it.")
    if not old:
        raise ToolError("old_string is empty. Give the text to replace, or use file_write.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    pattern = r"\r?\n".join(map(re.escape, old.replace("\r\n", "\n").split("\n")))
    pieces = re.split(pattern, file.text)
    if len(pieces) == 1:
        spacing = " ".join(old.split()) in " ".join(file.text.split())
        cause = "it differs in indentation or spaces" if spacing else "leave out the line numbers"
        raise ToolError(f"old_string is not in {name}. Read the file and copy the text exactly; {cause}.")
    # Occurrences may overlap, as `}\n}` does in three closing lines.
    if not args.get("replace_all") and (found := len(re.findall(f"(?<!\r)(?={pattern})", file.text))) > 1:
        raise ToolError(
            f"old_string occurs {found} times in {name}. Include more lines around it, or set replace_all."
        )
    return _with_line_ends(new, file).join(pieces)
