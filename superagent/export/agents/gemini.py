"""Gemini CLI: its config files, entries, payloads and replies."""

import re
from collections.abc import Mapping, Sequence

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject, as_text, join_paragraphs
from superagent.core.tool_table import TOOLS, native_tool_names
from superagent.export.agents.adapter import SERVER, ExternalAgent, HookOutcome, NativeCall, OffSwitch
from superagent.export.agents.claude_protocol import context_output, halt_output, specific_output
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event

_COMMAND_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)


class GeminiCli(ExternalAgent):
    name = "gemini"
    title = "Gemini CLI"
    hooks_file = ".gemini/settings.json"
    servers_file = ".gemini/settings.json"
    skills_folder = ".gemini/skills"
    off_switch = OffSwitch(
        files=(".gemini/settings.json", "~/.gemini/settings.json"), key="hooksConfig.enabled", value=False
    )
    next_step = "Restart Gemini CLI, and trust this folder. Until then it skips the entries."
    timeout_units_per_second = 1000
    can_ask = False  # Without a terminal it waits for an answer for ever.
    resubmits_stop_reason = True

    def hook_group(self, entry: JsonObject, event: Event, *, fails_closed: bool) -> JsonObject:
        # Without a name, it shows the whole command on every call.
        entries = [entry | {"name": SERVER}]
        if event is Event.PRE_COMPACT:
            # It sends "auto" before every request, whether it then compacts or not.
            return {"matcher": "manual", "hooks": entries}
        return {"hooks": entries}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        if Event.PRE_COMPACT in events:
            return ["pre_compact fires only on /compress."]
        return []

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name == "read_many_files" and tool_input.get("include"):
            return [NativeCall("read_file", {"file_path": pattern}) for pattern in tool_input["include"]]
        name = native_tool_names(self.name).get(tool_name)
        if name is None:
            return [NativeCall(tool_name, tool_input, restore=dict)]
        their_keys = TOOLS[name].agents[self.name].arguments
        our_keys = {theirs: ours for ours, theirs in their_keys.items()}
        our_args = _rename_keys(tool_input, our_keys)
        return [NativeCall(name, our_args, restore=lambda args: _rename_keys(args, their_keys))]

    def served_tool(self, payload: JsonObject) -> str:
        context = payload.get("mcp_context") or {}
        if context.get("server_name") != SERVER:
            return ""
        return str(context.get("tool_name"))

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        response = payload.get("tool_response") or {}
        text = as_text(response.get("llmContent"))
        is_shell = native_tool_names(self.name).get(payload["tool_name"]) == "bash"
        if is_shell and _COMMAND_FAILED.search(text):
            return text, True
        return text, bool(response.get("error"))

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        halt = halt_output(outcome)
        if outcome.decision == "deny":
            return halt | {"decision": "deny", "reason": outcome.explanation}
        if outcome.result is not None:
            text = join_paragraphs(outcome.result, outcome.context)
            return {"decision": "deny", "reason": text.strip() or "(no output)"}
        rewrite = specific_output(payload, tool_input=outcome.tool_input)
        return halt | context_output(payload, outcome) | rewrite


def _rename_keys(args: JsonObject, new_keys: Mapping[str, str]) -> JsonObject:
    # A stray key with one of the new names is dropped, or a guard would check a value that the tool ignores.
    return {new_keys.get(key, key): value for key, value in args.items() if key not in new_keys.values()}


AGENT = GeminiCli()
