"""Reads Codex's patch format as one write or edit for each file that it touches."""

import re

from superagent.export.agents.adapter import NativeCall

# Codex accepts an indented header in some places. A false one only gives the gates one more call to judge.
_HEADER = re.compile(r"^[^\S\n]*\*\*\* (Add|Delete|Update) File: (.*)$\n?", re.MULTILINE)
_MOVE = re.compile(r"^[^\S\n]*\*\*\* Move to: (.*)$", re.MULTILINE)


def patch_calls(patch: str) -> list[NativeCall]:
    _, *parts = _HEADER.split(patch.replace("\r\n", "\n"))
    files = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [call for kind, path, body in files for call in _file_calls(kind, path.strip(), body)]


def _file_calls(kind: str, path: str, body: str) -> list[NativeCall]:
    if kind == "Add":
        return [NativeCall("file_write", {"file_path": path, "content": _lines(body, "+")})]
    if kind == "Delete":
        return [NativeCall("file_write", {"file_path": path, "content": "", "deleted": True})]
    edit = {"old_string": _lines(body, " -"), "new_string": _lines(body, " +")}
    paths = (path, *(target.strip() for target in _MOVE.findall(body)))
    return [NativeCall("file_edit", {"file_path": each} | edit) for each in paths]


def _lines(body: str, marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith(tuple(marks)))
