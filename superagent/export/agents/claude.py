"""Claude Code's payloads and replies."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from superagent.core.text import JsonObject, as_text
from superagent.export.agents.adapter import HookOutcome, NativeCall
from superagent.export.agents.claude_protocol import context_of, halting, served_tool, specific
from superagent.hooks.event_table import Event
from superagent.hooks.formats.claude.tool_names import claude_input, native_args, native_name

__all__ = ["calls", "reply", "result", "served_tool"]

_SHELL_TOOLS = ("Monitor", "PowerShell")
_SHAPE_KEYS = ("type", "mode", "status")


def calls(payload: JsonObject) -> list[NativeCall]:
    theirs, given = payload["tool_name"], payload["tool_input"]
    if theirs == "NotebookEdit":
        edit = {
            "file_path": given.get("notebook_path"),
            "old_string": "",
            "new_string": given.get("new_source"),
        }
        return [NativeCall("file_edit", given | edit)]
    if theirs == "MultiEdit" and given.get("edits"):
        return [
            NativeCall("file_edit", edit | {"file_path": given.get("file_path")}) for edit in given["edits"]
        ]
    name = "bash" if theirs in _SHELL_TOOLS and "command" in given else native_name(theirs)
    return [
        NativeCall(
            name, native_args(name, given), lambda args: claude_input(name, args, Path(payload["cwd"]))
        )
    ]


def result(payload: JsonObject) -> tuple[str, bool]:
    if "tool_response" not in payload:
        return as_text(payload.get("error")), True
    response = payload["tool_response"]
    if _is_shell_output(response):
        return "\n".join(filter(None, (response["stdout"], response.get("stderr")))), False
    return response["file"]["content"] if _is_file(response) else as_text(response), False


def reply(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    halt = halting(outcome)
    if outcome.event is Event.PRE_TOOL:
        return halt | specific(
            payload,
            permissionDecision=outcome.decision,
            permissionDecisionReason=outcome.reason,
            updatedInput=outcome.tool_input,
            additionalContext=outcome.context,
        )
    if outcome.decision == "deny":
        return halt | {"decision": "block", "reason": outcome.explanation}
    if outcome.result is None:
        return halt | context_of(payload, outcome)
    if "tool_response" not in payload:
        warning = "A hook rewrote this tool's error, but Claude Code gives the model the original."
        return {"systemMessage": warning} | specific(payload, additionalContext=outcome.context)
    response, rest = _response_with(payload["tool_response"], outcome.result)
    context = "\n\n".join(filter(None, (rest, outcome.context)))
    return halt | specific(payload, updatedToolOutput=response, additionalContext=context)


def _is_shell_output(response: Any) -> bool:
    return isinstance(response, dict) and isinstance(response.get("stdout"), str)


def _is_file(response: Any) -> bool:
    file = response.get("file") if isinstance(response, dict) else None
    return isinstance(file, dict) and isinstance(file.get("content"), str)


def _response_with(response: Any, text: str) -> tuple[Any, str]:
    """The new response, and the text if it has no place there. One of another shape would be ignored."""
    if _is_shell_output(response):
        return response | {"stdout": text, "stderr": ""}, ""
    if _is_file(response):
        return response | {"file": response["file"] | {"content": text}}, ""
    if isinstance(response, str):
        return text or " ", ""
    with suppress(ValueError):
        if _blanked(parsed := json.loads(text)) == _blanked(response):
            return parsed, ""
    return _blanked(response), text


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: each if key in _SHAPE_KEYS else _blanked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_blanked(each) for each in value]
    return "" if isinstance(value, str) else value
