"""file_write and file_edit."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject, count
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.system.storage import write_atomically
from superagent.tools.diffs import unified_diff
from superagent.tools.text_files import PATH_PARAMETER, TextFile, load_text_file, resolve_path, split_lines

# Computes a file's new text from the file, if it exists, and the call's arguments.
Rewrite = Callable[[TextFile | None, JsonObject], str]


@dataclass(frozen=True)
class _Change:
    path: Path
    before: TextFile | None
    after: TextFile
    data: bytes
    diff: str


def _preview(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> str:
    change = _plan(rewrite, args, context)
    # If the file changes while the user looks at this diff, the write is refused.
    digest = change.before.digest if change.before else "absent"
    context.host.note_file(str(change.path), digest)
    return change.diff


async def _apply(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> ToolResult:
    # This never awaits, so nothing can come between the check and the write, or interrupt it.
    change = _plan(rewrite, args, context)
    name = context.project.display(change.path)
    if change.before == change.after:
        return ToolResult(f"{name} already has this content.")
    try:
        write_atomically(change.path, change.data)
    except SuperagentError as error:
        raise ToolError(str(error)) from None
    context.host.note_file(str(change.path), change.after.digest)

    verb = "Updated" if change.before else "Created"
    length = count(len(split_lines(change.after.text)), "line")
    return ToolResult(f"{verb} {name} ({length}).", diff=change.diff)


def _plan(rewrite: Rewrite, args: JsonObject, context: ToolContext) -> _Change:
    """Work out the change without making it. Raise ToolError if it cannot be made."""
    name = args["file_path"]
    path = resolve_path(context.project, name)
    if name.endswith("/"):
        raise ToolError(f"{name} names a folder. Name a file.")
    before = load_text_file(path, name)
    if before:
        last_read = context.host.seen_digest(str(path))
        if last_read is not None and last_read != before.digest:
            raise ToolError(f"{name} has changed since it was read. Read it again, then redo the edit.")
        if not os.access(path, os.W_OK):
            raise ToolError(f"{name} is read-only. Ask the user before you change its mode.")

    text = rewrite(before, args)
    original = before or TextFile()
    after = original.with_text(text)
    diff = unified_diff(context.project.display(path), original.text, text)
    return _Change(path=path, before=before, after=after, data=after.encode(), diff=diff)


def _match_line_ends(text: str, file: TextFile) -> str:
    return text.replace("\r\n", "\n").replace("\n", file.newline)


def _replace_content(file: TextFile | None, args: JsonObject) -> str:
    content: str = args["content"]
    if file and "\n" in file.text:
        return _match_line_ends(content, file)
    return content


def _replace_string(file: TextFile | None, args: JsonObject) -> str:
    name = args["file_path"]
    old = args["old_string"]
    new = args["new_string"]
    if file is None:
        raise ToolError(f"{name} does not exist. Use file_write to create it.")
    if not old:
        raise ToolError("old_string is empty. Give the text to replace, or use file_write.")
    if old == new:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")

    old_lines = old.replace("\r\n", "\n").split("\n")
    pattern = r"\r?\n".join(re.escape(line) for line in old_lines)
    unchanged_parts = re.split(pattern, file.text)
    if len(unchanged_parts) == 1:
        cause = _likely_cause_of_mismatch(old, file.text)
        raise ToolError(f"old_string is not in {name}. Read the file and copy the text exactly; {cause}.")
    if not args.get("replace_all"):
        _require_one_occurrence(pattern, file.text, name)
    return _match_line_ends(new, file).join(unchanged_parts)


def _likely_cause_of_mismatch(old: str, text: str) -> str:
    if " ".join(old.split()) in " ".join(text.split()):
        return "it differs in indentation or spaces"
    return "leave out the line numbers"


def _require_one_occurrence(pattern: str, text: str, name: str) -> None:
    # The lookahead counts occurrences that overlap, as `}\n}` does in three closing lines.
    # The lookbehind keeps one that starts at a CRLF from counting twice.
    occurrences = len(re.findall(f"(?<!\r)(?={pattern})", text))
    if occurrences > 1:
        raise ToolError(
            f"old_string occurs {occurrences} times in {name}. "
            "Include more lines around it, or set replace_all."
        )


FILE_WRITE = builtin_tool(
    name="file_write",
    description="Create a file and its folders, or replace all of a file. To change a part, use file_edit.",
    parameters=object_schema("file_path", "content", file_path=PATH_PARAMETER, content={"type": "string"}),
    run=partial(_apply, _replace_content),
    preview=partial(_preview, _replace_content),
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
    run=partial(_apply, _replace_string),
    preview=partial(_preview, _replace_string),
)
