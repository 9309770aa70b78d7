"""Reads Codex's patch format as one write or edit for each file that it touches."""

import re

from superagent.export.agents.adapter import NativeCall

# Codex accepts an indented header in some places. A false one only gives the gates one more call to check.
_INDENT = r"^[^\S\n]*"
_FILE_HEADER = re.compile(_INDENT + r"\*\*\* (Add|Delete|Update) File: (.*)$\n?", re.MULTILINE)
_MOVE_HEADER = re.compile(_INDENT + r"\*\*\* Move to: (.*)$", re.MULTILINE)


def patch_calls(patch: str) -> list[NativeCall]:
    """Return a `file_write` or `file_edit` call for each file in the patch."""
    # The text before the first header comes first, then each file's operation, path and body.
    parts = _FILE_HEADER.split(patch.replace("\r\n", "\n"))
    calls = []
    for start in range(1, len(parts), 3):
        operation, path, body = parts[start : start + 3]
        calls += _file_calls(operation, path.strip(), body)
    return calls


def _file_calls(operation: str, path: str, body: str) -> list[NativeCall]:
    if operation == "Add":
        return [NativeCall("file_write", {"file_path": path, "content": _marked_lines(body, "+")})]
    if operation == "Delete":
        return [NativeCall("file_write", {"file_path": path, "content": "", "deleted": True})]
    edit = {"old_string": _marked_lines(body, " ", "-"), "new_string": _marked_lines(body, " ", "+")}
    destinations = [destination.strip() for destination in _MOVE_HEADER.findall(body)]
    return [NativeCall("file_edit", {"file_path": touched} | edit) for touched in (path, *destinations)]


def _marked_lines(body: str, *marks: str) -> str:
    """Return the lines that start with one of the marks, without it."""
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith(marks))
