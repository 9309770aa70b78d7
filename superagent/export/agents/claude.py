"""Claude Code: its config files, entries, payloads and replies."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from superagent.core.environment import Environment
from superagent.core.project import Project, main_checkout
from superagent.core.text import JsonObject, as_text, join_lines, join_paragraphs
from superagent.export.agents.adapter import (
    ExternalAgent,
    HookOutcome,
    NativeCall,
    Obstacle,
    Places,
    switched_off,
    switched_off_by_variable,
)
from superagent.export.agents.agent_settings import exported_entries, read_setting
from superagent.export.agents.claude_protocol import (
    context_output,
    halt_output,
    our_tool_name,
    specific_output,
)
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import GATED, Event, agent_events
from superagent.hooks.formats.claude.tool_names import claude_input, native_args, native_name

MANAGED_SETTINGS = "/etc/claude-code/managed-settings.json"
if sys.platform == "darwin":
    MANAGED_SETTINGS = "/Library/Application Support/ClaudeCode/managed-settings.json"
_SKILL_COMMAND = "PreSkillShellCommand"  # A !`command` line of a skill, which is no tool call.
_OTHER_SHELL_TOOLS = ("Monitor", "PowerShell")
_SHAPE_KEYS = ("type", "mode", "status")  # Their values say what kind of response it is.


class ClaudeCode(ExternalAgent):
    name = "claude"
    title = "Claude Code"
    project_places = Places(".claude/settings.local.json", ".mcp.json", ".claude/skills")
    user_places = Places("settings.json", ".claude.json", "skills")
    config_folder = "~/.claude"
    config_variable = "CLAUDE_CONFIG_DIR"
    session_folder_variable = "CLAUDE_PROJECT_DIR"
    global_next_step = "Restart Claude Code."
    next_step = "Restart Claude Code."
    hides_user_only_skills = True
    can_ask = True

    @cached_property
    def events(self) -> Mapping[str, Event]:
        # Entries are written in this order: the events that Codex shares come first.
        return agent_events("codex") | agent_events(self.name) | {_SKILL_COMMAND: Event.PRE_TOOL}

    def places(self, project: Project) -> Places:
        places = super().places(project)
        if project.is_global and not project.env.get(self.config_variable):
            return places._replace(servers_file=str(project.env.home / ".claude.json"))
        return places

    def switches(self, project: Project) -> list[Obstacle]:
        managed = Path(MANAGED_SETTINGS)
        shared = project.root / ".claude/settings.json"
        files = [managed, self.hooks_path(project), shared, self.hooks_path(project.global_project)]
        obstacles = switched_off(project, files, "disableAllHooks", True)
        if read_setting(managed, "allowManagedHooksOnly") is True:
            cause = f"allowManagedHooksOnly in {managed} switches your own hooks off."
            obstacles.append(Obstacle(cause, "Ask your administrator to put the entries in that file."))
        return obstacles + switched_off_by_variable(project, "CLAUDE_CODE_SIMPLE")

    def project_files_read(self, project: Project) -> list[Path]:
        """In a worktree it reads the main checkout's file too."""
        roots = (project.root, main_checkout(project.root))
        return [root / self.project_places.hooks_file for root in roots if root]

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        if any(exported_entries(hooks_path, _SKILL_COMMAND)):
            return []
        cause = (
            f"{project.display(hooks_path)} has no entry for a skill's shell lines, so no guard sees them."
        )
        return [Obstacle(cause, f"Run: {self.export_command(project, hooks_path)}")]

    def hook_group(self, entry: JsonObject, event: Event, *, fails_closed: bool) -> JsonObject:
        if fails_closed and event in GATED:
            entry = entry | {"onFailure": "block"}  # Also when its own timeout ends the entry.
        return {"hooks": [entry]}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        notes = []
        if any(hook.tools for hook in hooks):
            notes.append("Approve the MCP server when Claude Code asks.")
        if events.get(Event.POST_TOOL):
            notes.append("Claude Code lets no hook mask the output of a tool that failed.")
        return notes

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name == "NotebookEdit":
            edit = {
                "file_path": tool_input.get("notebook_path"),
                "old_string": "",
                "new_string": tool_input.get("new_source"),
            }
            return [NativeCall("file_edit", tool_input | edit)]
        if tool_name == "MultiEdit" and tool_input.get("edits"):
            target = {"file_path": tool_input.get("file_path")}
            return [NativeCall("file_edit", edit | target) for edit in tool_input["edits"]]

        name = native_name(tool_name)
        if tool_name in _OTHER_SHELL_TOOLS and "command" in tool_input:
            name = "bash"

        if payload["hook_event_name"] == _SKILL_COMMAND:
            return [NativeCall(name, native_args(name, tool_input))]

        def restore(args: JsonObject) -> JsonObject:
            return claude_input(name, args, Path(payload["cwd"]), env=env)

        return [NativeCall(name, native_args(name, tool_input), restore)]

    def served_tool(self, payload: JsonObject) -> str:
        return our_tool_name(payload)

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        if "tool_response" not in payload:
            return as_text(payload.get("error")), True
        response = payload["tool_response"]
        if _is_shell_output(response):
            return join_lines(response["stdout"], response.get("stderr")), False
        if _is_file(response):
            return response["file"]["content"], False
        return as_text(response), False

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        halt = halt_output(outcome)
        if outcome.event is Event.PRE_TOOL:
            return halt | specific_output(
                payload,
                permissionDecision=outcome.decision,
                permissionDecisionReason=outcome.reason,
                updatedInput=outcome.tool_input,
                additionalContext=outcome.context,
            )
        if outcome.event is Event.PERMISSION_REQUEST:
            return halt | specific_output(payload, decision=_permission_answer(outcome))
        if outcome.decision == "deny":
            return halt | {"decision": "block", "reason": outcome.explanation}
        if outcome.result is None:
            return halt | context_output(payload, outcome)
        if "tool_response" not in payload:
            warning = "A hook rewrote this tool's error, but Claude Code gives the model the original."
            return {"systemMessage": warning} | specific_output(payload, additionalContext=outcome.context)
        response, leftover = _replace_text(payload["tool_response"], outcome.result)
        context = join_paragraphs(leftover, outcome.context)
        return halt | specific_output(payload, updatedToolOutput=response, additionalContext=context)


def _permission_answer(outcome: HookOutcome) -> JsonObject | None:
    if outcome.decision == "deny":
        return {"behavior": "deny", "message": outcome.explanation}
    if outcome.decision == "allow":
        return {"behavior": "allow"}
    return None


def _is_shell_output(response: Any) -> bool:
    return isinstance(response, dict) and isinstance(response.get("stdout"), str)


def _is_file(response: Any) -> bool:
    if not isinstance(response, dict):
        return False
    file = response.get("file")
    return isinstance(file, dict) and isinstance(file.get("content"), str)


def _replace_text(response: Any, text: str) -> tuple[Any, str]:
    """Return the response with this text in it, or else an emptied response and the leftover text.

    The response keeps its shape, because Claude Code ignores one of another shape.
    """
    if _is_shell_output(response):
        return response | {"stdout": text, "stderr": ""}, ""
    if _is_file(response):
        return response | {"file": response["file"] | {"content": text}}, ""
    if isinstance(response, str):
        return text or " ", ""
    emptied = _with_empty_strings(response)
    with suppress(ValueError):
        parsed = json.loads(text)
        if _with_empty_strings(parsed) == emptied:
            return parsed, ""
    return emptied, text


def _with_empty_strings(value: Any) -> Any:
    if isinstance(value, str):
        return ""
    if isinstance(value, list):
        return [_with_empty_strings(item) for item in value]
    if isinstance(value, dict):
        emptied = {key: _with_empty_strings(item) for key, item in value.items() if key not in _SHAPE_KEYS}
        return value | emptied
    return value


AGENT = ClaudeCode()
