"""A tool's result in the shapes that Claude Code gives it, and back."""

import re
from typing import Any

from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, as_text, compact_json, join_lines
from superagent.hooks.events import EventContext

_NUMBERED_LINE = lazy_regex(r"^\d+\t(.*)", re.MULTILINE)
_CONTEXT = lazy_regex(r"-\d+-")
_PATH_OF_MATCH = lazy_regex(r"^(.+?):\d+:", re.MULTILINE)


def error_text(context: EventContext) -> str:
    """Return the `error` of a tool call that failed."""
    details = context.details
    if context.names[0] != "bash" or not details.get("exit_code"):
        return str(context.fields["result"])
    stdout = details["stdout"].rstrip("\n")
    stderr = details["stderr"].rstrip("\n")
    return join_lines(f"Exit code {details['exit_code']}", stdout, stderr)


def tool_response(context: EventContext, tool_input: JsonObject) -> JsonObject:
    """Return the `tool_response` of a tool call that succeeded."""
    # Made from the result, not from the file, so that it holds nothing that a redactor took out.
    result: str = context.fields["result"]
    match context.names[0]:
        case "bash":
            return _bash_response(result, context.details)
        case "read_file":
            return _read_response(result, tool_input)
        case "file_write":
            return _write_response(context.details, tool_input)
        case "file_edit":
            return _edit_response(tool_input)
        case "glob":
            return _glob_response(result)
        case "grep":
            return _grep_response(result)
    return {"content": result}


def result_text(response: Any) -> str:
    """Return the text in a `tool_response` that a hook rewrote."""
    match response:
        case str(text) | {"file": {"content": str(text)}} | {"content": str(text)}:
            return text
        case {"stdout": str(stdout)}:
            return join_lines(stdout, as_text(response.get("stderr")))
    return compact_json(response)


def _bash_response(result: str, details: JsonObject) -> JsonObject:
    return {
        "stdout": details.get("stdout", result).rstrip("\n"),
        "stderr": details.get("stderr", "").rstrip("\n"),
        "interrupted": False,
        "isImage": False,
    }


def _read_response(result: str, tool_input: JsonObject) -> JsonObject:
    lines = _NUMBERED_LINE.findall(result)
    file = {
        "filePath": tool_input["file_path"],
        "startLine": tool_input.get("offset") or 1,
        "content": "\n".join(lines),
        "numLines": len(lines),
    }
    return {"type": "text", "file": file}


def _write_response(details: JsonObject, tool_input: JsonObject) -> JsonObject:
    return {
        "type": "create" if details.get("created") else "update",
        "filePath": tool_input["file_path"],
        "content": tool_input["content"],
        "userModified": False,
    }


def _edit_response(tool_input: JsonObject) -> JsonObject:
    return {
        "filePath": tool_input["file_path"],
        "oldString": tool_input["old_string"],
        "newString": tool_input["new_string"],
        "replaceAll": tool_input["replace_all"],
        "userModified": False,
    }


def _glob_response(result: str) -> JsonObject:
    # A line in square brackets is a note, such as that the list was cut.
    paths = [line for line in result.splitlines() if line != "No file matches." and not line.startswith("[")]
    return {"filenames": paths, "numFiles": len(paths)}


def _grep_response(result: str) -> JsonObject:
    found = dict.fromkeys(_PATH_OF_MATCH.findall(result))
    # A line of context is `path-12-text`, and its text may hold something like `:30:`.
    paths = [
        path for path in found if not any(path[: dash.start()] in found for dash in _CONTEXT.finditer(path))
    ]
    return {"mode": "content", "content": result, "filenames": paths, "numFiles": len(paths)}
