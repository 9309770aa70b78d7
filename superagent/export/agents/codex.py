"""Codex's payloads and replies. It ignores a whole reply that has one part which it does not support."""

import os
import re

from superagent.core.text import JsonObject, as_text
from superagent.export.agents.adapter import HookOutcome, NativeCall, anchored
from superagent.export.agents.claude_protocol import context_of, halting, served_tool, specific
from superagent.export.agents.codex_patches import patch_calls
from superagent.hooks.event_table import Event
from superagent.shell.words import split_words

__all__ = ["calls", "reply", "result", "served_tool"]

_PATCH_IN_SHELL = re.compile(r"\s*(?:cd ([^\n&]+)&&\s*)?apply_?patch\b")
_PATCH_FAILED = re.compile(r"Exit code: (?!0)")


def calls(payload: JsonObject) -> list[NativeCall]:
    name, given = payload["tool_name"], payload["tool_input"]
    if name == "apply_patch":
        return patch_calls(str(given.get("command"))) or [NativeCall(name, given)]
    if name == "view_image":
        return [NativeCall("read_file", given | {"file_path": given.get("path")})]
    if name != "Bash":
        return [NativeCall(name, given, dict)]
    # Codex applies such a line itself, as it does a call of apply_patch.
    line = str(given.get("command"))
    if start := _PATCH_IN_SHELL.match(line):
        folder = os.path.join(payload["cwd"], *split_words(start[1] or ""))
        return [NativeCall("bash", given), *(anchored(call, folder) for call in patch_calls(line))]
    return [NativeCall("bash", given, lambda args: {"command": args.get("command")})]


def result(payload: JsonObject) -> tuple[str, bool]:
    response = payload.get("tool_response")
    if isinstance(response, dict):
        return as_text(response), response.get("isError") is True
    # Of a shell command, Codex sends the output and no exit code.
    text = as_text(response)
    return text, payload["tool_name"] == "apply_patch" and bool(_PATCH_FAILED.match(text))


def reply(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    if outcome.event is Event.PRE_TOOL:
        return _tool_reply(payload, outcome)
    halt = halting(outcome)
    if outcome.decision == "deny":
        return halt | {"decision": "block", "reason": outcome.explanation}
    context = context_of(payload, outcome)
    if outcome.result is not None:
        return context | {"decision": "block", "reason": outcome.result.strip() or "(no output)"}
    return halt | context


def _tool_reply(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    if outcome.decision == "deny":
        return specific(payload, permissionDecision="deny", permissionDecisionReason=outcome.explanation)
    # "allow" is how Codex takes a rewrite. Its own approvals still apply.
    return specific(
        payload,
        permissionDecision=None if outcome.tool_input is None else "allow",
        updatedInput=outcome.tool_input,
        additionalContext=outcome.context,
    )
