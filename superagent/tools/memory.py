"""Notes that outlive a conversation: one Markdown file each, in .agent/memory/."""

import os
import re
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean
from superagent.core.tool import ToolContext, ToolError, ToolResult, object_schema
from superagent.core.tool_table import builtin_tool
from superagent.documents import DocumentError, read_text
from superagent.system.edit_lock import edit_lock
from superagent.system.storage import write_atomically

MEMORY_FOLDER = ".agent/memory"
MAX_PROMPT_CHARACTERS = 8000
MAX_NOTE_CHARACTERS = 25_000
MAX_NOTES = 1000
_MAX_NAME_CHARACTERS = 60


def recall_memory(project: Project) -> str:
    """Return the notes for the system prompt: as many as fit, and a count of the rest."""
    notes = _read_notes(project)
    shown = []
    room = MAX_PROMPT_CHARACTERS
    for note in notes:
        if len(note) <= room:
            shown.append(note)
            room -= len(note) + len("\n\n")
    left_out = len(notes) - len(shown)
    if left_out:
        shown.append(f"[Notes not shown: {left_out}. Use memory_recall to read them.]")
    return "\n\n".join(shown)


def _has_symlink(path: Path) -> bool:
    """Memory follows no symlink: one could lead out of the project, or to a secret or a hook inside it."""
    return os.path.realpath(path) != str(path)


def _read_notes(project: Project) -> list[str]:
    notes = []
    for path in sorted((project.root / MEMORY_FOLDER).glob("*.md")):
        if _has_symlink(path):
            continue
        with suppress(DocumentError):
            notes.append(clean(f"## {path.stem}\n{read_text(path).strip()}"))
    return notes


async def _memory_recall(args: JsonObject, context: ToolContext) -> ToolResult:
    notes = _read_notes(context.project)
    words = args.get("query", "").casefold().split()
    if words:
        notes = [note for note in notes if _mentions_any(note, words)]
    return ToolResult("\n\n".join(notes) or "No notes found.")


def _mentions_any(note: str, words: list[str]) -> bool:
    text = note.casefold()
    return any(word in text for word in words)


async def _memory_write(args: JsonObject, context: ToolContext) -> ToolResult:
    path = _note_path(context.project, args["name"])
    content = args["content"].strip()
    if not content:
        await _delete_note(path)
        return ToolResult(f"Deleted {context.project.display(path)}.")
    await _save_note(path, content)
    return ToolResult(f"Saved {context.project.display(path)}.")


def _note_path(project: Project, name: str) -> Path:
    words = re.findall(r"\w+", name.lower().removesuffix(".md"))
    if not words:
        raise ToolError("The name has no letters or digits. Use a few words, such as test-commands.")
    stem = "-".join(words)[:_MAX_NAME_CHARACTERS]
    path = project.root / MEMORY_FOLDER / f"{stem}.md"
    if _has_symlink(path):
        raise ToolError(f"{project.display(path)} leads through a symlink, which memory never follows.")
    return path


async def _save_note(path: Path, content: str) -> None:
    if len(content) > MAX_NOTE_CHARACTERS:
        raise ToolError(f"The note is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
    if not path.exists():
        existing = list(path.parent.glob("*.md"))
        if len(existing) >= MAX_NOTES:
            raise ToolError(f"Memory is at its limit of {MAX_NOTES:,} notes. Delete or replace one.")
    try:
        async with edit_lock(path):
            write_atomically(path, f"{clean(content)}\n".encode())
    except SuperagentError as error:
        raise ToolError(str(error)) from None


async def _delete_note(path: Path) -> None:
    try:
        path.lstat()  # The lock would make the folder of a note that is missing.
        async with edit_lock(path):
            path.unlink()
    except OSError as error:
        raise ToolError(f"The note {path.stem} could not be deleted ({error.strerror}).") from None


MEMORY_WRITE = builtin_tool(
    name="memory_write",
    description=(
        "Keep a short note for later conversations in this project. It replaces a note of the same name."
    ),
    parameters=object_schema(
        "name",
        "content",
        name={"type": "string", "description": "A few words, such as test-commands."},
        content={"type": "string", "description": "Empty to delete the note."},
    ),
    run=_memory_write,
)
MEMORY_RECALL = builtin_tool(
    name="memory_recall",
    description="Read the notes kept with memory_write.",
    parameters=object_schema(query={"type": "string", "description": "Only notes with one of these words."}),
    run=_memory_recall,
)
