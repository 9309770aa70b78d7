"""Gemini CLI's payloads and replies."""

import re
from collections.abc import Mapping

from superagent.core.text import JsonObject, as_text
from superagent.export.agents.adapter import HookOutcome, NativeCall
from superagent.export.agents.claude_protocol import context_of, halting, specific
from superagent.export.agents.registry import SERVER

_GREP = ("grep", {"dir_path": "path", "include_pattern": "glob"})
# Our name for the tool, and for those of its arguments that differ.
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell_command": ("bash", {}),
    "read_file": ("read_file", {"start_line": "offset"}),
    "write_file": ("file_write", {}),
    "replace": ("file_edit", {"allow_multiple": "replace_all"}),
    "glob": ("glob", {"dir_path": "path"}),
    "grep_search": _GREP,
    "search_file_content": _GREP,
    "list_directory": ("list_files", {"dir_path": "path"}),
    "activate_skill": ("skill", {}),
    "invoke_agent": ("subagent", {"agent_name": "name"}),
}
_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)


def calls(payload: JsonObject) -> list[NativeCall]:
    theirs, given = payload["tool_name"], payload["tool_input"]
    if theirs == "read_many_files" and given.get("include"):
        return [NativeCall("read_file", {"file_path": pattern}) for pattern in given["include"]]
    name, keys = _TOOLS.get(theirs, (theirs, {}))
    back = {ours: key for key, ours in keys.items()}
    return [NativeCall(name, _renamed(given, keys), lambda args: _renamed(args, back))]


def _renamed(args: JsonObject, keys: Mapping[str, str]) -> JsonObject:
    """A stray key of the new name goes, or a guard would judge a value that the tool ignores."""
    return {keys.get(key, key): value for key, value in args.items() if key not in keys.values()}


def served_tool(payload: JsonObject) -> str:
    context = payload.get("mcp_context") or {}
    return str(context.get("tool_name")) if context.get("server_name") == SERVER else ""


def result(payload: JsonObject) -> tuple[str, bool]:
    response = payload.get("tool_response") or {}
    text = as_text(response.get("llmContent"))
    failed = payload["tool_name"] == "run_shell_command" and _FAILED.search(text)
    return text, bool(failed or response.get("error"))


def reply(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    halt = halting(outcome)
    if outcome.decision == "deny":
        return halt | {"decision": "deny", "reason": outcome.explanation}
    if outcome.result is not None:
        text = "\n\n".join(filter(None, (outcome.result, outcome.context)))
        return {"decision": "deny", "reason": text.strip() or "(no output)"}
    return halt | context_of(payload, outcome) | specific(payload, tool_input=outcome.tool_input)
