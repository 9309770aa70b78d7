"""Notes that outlive a conversation: one Markdown file each, in .agent/memory/."""

import os
import re
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean
from superagent.core.tool import Tool, ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.documents import DocumentError, read_text
from superagent.system.storage import write_atomically

MEMORY_FOLDER = ".agent/memory"
MAX_PROMPT_CHARACTERS = 8000
MAX_NOTE_CHARACTERS = 25_000
MAX_NOTES = 1000


def memory_tools() -> list[Tool]:
    return [
        builtin_tool(
            "memory_write",
            "Keep a short note for later conversations in this project. It replaces a note of the same name.",
            object_schema(
                "name",
                "content",
                name={"type": "string", "description": "A few words, such as test-commands."},
                content={"type": "string", "description": "Empty to delete the note."},
            ),
            _write,
        ),
        builtin_tool(
            "memory_recall",
            "Read the notes kept with memory_write.",
            object_schema(query={"type": "string", "description": "Only notes with one of these words."}),
            _recall,
        ),
    ]


def recall_memory(project: Project) -> str:
    """The notes for the system prompt: as many as fit, and a count of the rest."""
    notes, shown, room = _notes(project), [], MAX_PROMPT_CHARACTERS
    for note in notes:
        if len(note) <= room:
            shown.append(note)
            room -= len(note) + 2
    if rest := len(notes) - len(shown):
        shown.append(f"[Notes not shown: {rest}. Use memory_recall to read them.]")
    return "\n\n".join(shown)


def _is_in_place(path: Path) -> bool:
    """No symlink is followed: one could lead out of the project, or to a secret or a hook inside it."""
    return os.path.realpath(path) == str(path)


def _notes(project: Project) -> list[str]:
    notes = []
    for path in filter(_is_in_place, sorted((project.root / MEMORY_FOLDER).glob("*.md"))):
        with suppress(DocumentError):
            notes.append(clean(f"## {path.stem}\n{read_text(path).strip()}"))
    return notes


async def _recall(args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    words = args.get("query", "").casefold().split() or [""]
    notes = [note for note in _notes(project) if any(word in note.casefold() for word in words)]
    return ToolResult("\n\n".join(notes) or "No notes found.")


async def _write(args: JsonObject, context: ToolContext) -> ToolResult:
    project = context.project
    name = "-".join(re.findall(r"\w+", args["name"].lower().removesuffix(".md")))[:60]
    if not name:
        raise ToolError("The name has no letters or digits. Use a few words, such as test-commands.")
    path = project.root / MEMORY_FOLDER / f"{name}.md"
    if not _is_in_place(path):
        raise ToolError(f"{project.display(path)} leads through a symlink, which memory never follows.")
    if len(content := args["content"].strip()) > MAX_NOTE_CHARACTERS:
        raise ToolError(f"The note is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
    if content and not path.exists() and len([*path.parent.glob("*.md")]) >= MAX_NOTES:
        raise ToolError(f"Memory is at its limit of {MAX_NOTES:,} notes. Delete or replace one.")
    try:
        if content:
            write_atomically(path, f"{clean(content)}\n".encode())
        else:
            path.unlink()
    except OSError as error:
        raise ToolError(f"The note {name} could not be deleted ({error.strerror}).") from None
    except SuperagentError as error:
        raise ToolError(str(error)) from None
    return ToolResult(f"{'Saved' if content else 'Deleted'} {project.display(path)}.")
