"""file_write and file_edit."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.frozen import frozen
from superagent.core.text import JsonObject, count
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.edit_lock import edit_lock
from superagent.system.storage import write_atomically
from superagent.tools.diffs import unified_diff
from superagent.tools.line_ends import count_lines
from superagent.tools.rewrites import replace_content, replace_string
from superagent.tools.seen_files import has_changed, has_read, note_shown, note_unread
from superagent.tools.text_files import PATH_PARAMETER, TextFile, decode_file, load_text_file, resolve_path

# Computes a file's new text from the file, if it exists, and the call's arguments.
Rewrite = Callable[[TextFile | None, JsonObject], str]


@frozen
class _Change:
    before: TextFile | None
    after: TextFile
    data: bytes
    diff: str
    is_known: bool  # Whether the model knows all of the new content.


def _preview(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> str:
    path = _file_path(args, context)
    change = _plan(rewrite, path, args, context)
    # If the file changes while the user looks at this diff, the write is refused.
    digest = change.before.digest if change.before else "absent"
    note_unread(context.host, path, digest)
    return change.diff


async def _apply(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> ToolResult:
    path = _file_path(args, context)
    if not os.path.isdir(path.parent):
        _plan(rewrite, path, args, context)  # The lock makes the folder, which a refused edit must not.
    async with edit_lock(path):
        # This never awaits, so nothing can interrupt it.
        with context.around_edit():
            change = _plan(rewrite, path, args, context)
            return _write(change, path, context)


def _file_path(args: JsonObject, context: ToolContext) -> Path:
    name = args["file_path"]
    path = resolve_path(context.project, name)
    if name.endswith("/"):
        raise ToolError(f"{name} names a folder. Name a file.")
    return path


def _plan(rewrite: Rewrite, path: Path, args: JsonObject, context: ToolContext) -> _Change:
    """Work out the change without making it. Raise ToolError if it cannot be made."""
    name = args["file_path"]
    before = load_text_file(path, name)
    replaces_everything = rewrite is replace_content
    is_unread = False
    if before:
        if has_changed(context.host, path, before):
            raise ToolError(f"{name} has changed since it was read. Read it again, then redo the edit.")
        if not os.access(path, os.W_OK):
            raise ToolError(f"{name} is read-only. Ask the user before you change its mode.")
        is_unread = bool(before.text) and not has_read(context.host, path, before.digest)
    if is_unread and replaces_everything and context.by_model:
        raise ToolError(
            f"{name} exists, and you have not read it as it is now. "
            "Read it first with read_file, or change a part with file_edit."
        )

    text = rewrite(before, args)
    after = before.edited(text) if before else TextFile().with_text(text)
    old_text = before.text if before else ""
    return _Change(
        before=before,
        after=after,
        data=after.encode(),
        diff=unified_diff(context.project.display(path), old_text, after.text),
        is_known=not is_unread,
    )


def _write(change: _Change, path: Path, context: ToolContext) -> ToolResult:
    name = context.project.display(path)
    details = {"created": change.before is None}
    if change.before == change.after:
        return ToolResult(f"{name} already has this content.", details=details)
    try:
        write_atomically(path, change.data)
    except SuperagentError as error:
        raise ToolError(str(error)) from None

    # The next reading may guess another encoding, and that is no change to the file.
    digest = decode_file(change.data).digest
    if change.is_known:
        note_shown(context, path, digest)
    else:
        note_unread(context.host, path, digest)

    verb = "Updated" if change.before else "Created"
    length = count(count_lines(change.after.text), "line")
    return ToolResult(f"{verb} {name} ({length}).", diff=change.diff, details=details)


FILE_WRITE = builtin_tool(
    name="file_write",
    description="Create a file and its folders, or replace one you have read. For a part, use file_edit.",
    parameters=object_schema("file_path", "content", file_path=PATH_PARAMETER, content={"type": "string"}),
    run=partial(_apply, replace_content),
    preview=partial(_preview, replace_content),
)
FILE_EDIT = builtin_tool(
    name="file_edit",
    description="Replace exact text in a file. Read the file first.",
    parameters=object_schema(
        "file_path",
        "old_string",
        "new_string",
        file_path=PATH_PARAMETER,
        old_string={"type": "string", "description": "Must occur once, with the same indentation."},
        new_string={"type": "string"},
        replace_all={"type": "boolean", "description": "Replace every occurrence."},
    ),
    run=partial(_apply, replace_string),
    preview=partial(_preview, replace_string),
)
