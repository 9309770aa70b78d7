"""Gemini CLI: its config files, entries, payloads and replies."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject, as_text, join_paragraphs
from superagent.core.tool_table import native_tool_names
from superagent.export.agents.adapter import (
    SERVER,
    ExternalAgent,
    HookOutcome,
    NativeCall,
    Obstacle,
    Places,
    call_from_table,
    switched_off,
)
from superagent.export.agents.agent_settings import read_list, read_setting, read_table
from superagent.export.agents.claude_protocol import context_output, halt_output, specific_output
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event

_COMMAND_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)
_SYSTEM_SETTINGS = "/etc/gemini-cli/settings.json"
if sys.platform == "darwin":
    _SYSTEM_SETTINGS = "/Library/Application Support/GeminiCli/settings.json"


class GeminiCli(ExternalAgent):
    name = "gemini"
    title = "Gemini CLI"
    project_places = Places(".gemini/settings.json", ".gemini/settings.json", ".gemini/skills")
    user_places = Places("settings.json", "settings.json", "skills")
    config_folder = "~/.gemini"
    session_folder_variable = "GEMINI_PROJECT_DIR"
    runs_entries_in_bash = True
    global_next_step = "Restart Gemini CLI. It runs no hook in a folder that you do not trust."
    next_step = "Restart Gemini CLI, and trust this folder. Until then it skips the entries."
    timeout_units_per_second = 1000
    can_ask = False  # Without a terminal it waits for an answer for ever.
    resubmits_stop_reason = True

    def user_folder(self, env: Environment) -> Path:
        return Path(env.get("GEMINI_CLI_HOME") or env.home).absolute() / ".gemini"

    def project_files_read(self, project: Project) -> list[Path]:
        return [project.start / self.project_places.hooks_file]

    def switches(self, project: Project) -> list[Obstacle]:
        files = self._settings_files(project)
        obstacles = switched_off(project, files, "hooksConfig.enabled", False)
        for path in files:
            if SERVER in read_list(path, "hooksConfig.disabled"):
                cause = f'hooksConfig.disabled in {project.display(path)} lists "{SERVER}".'
                obstacles.append(Obstacle(cause, "Take it off the list."))
        return obstacles

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        if self._is_trusted(project):
            return []
        cause = "It runs no hook in this folder, which you have not trusted."
        return [Obstacle(cause, "Start gemini here, and trust the folder (/permissions).")]

    def _settings_files(self, project: Project) -> list[Path]:
        """The strongest comes first."""
        system_file = Path(project.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_SETTINGS)
        return [system_file, *self.project_files_read(project), self.hooks_path(project.global_project)]

    def _is_trusted(self, project: Project) -> bool:
        if project.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return True
        if read_setting(self.hooks_path(project.global_project), "security.folderTrust.enabled") is False:
            return True
        default_file = self.user_folder(project.env) / "trustedFolders.json"
        rules = read_table(Path(project.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or default_file))
        for folder in sorted(rules, key=len, reverse=True):  # The most exact rule decides.
            covered = project.resolve(folder)
            if rules[folder] == "TRUST_PARENT":
                covered = covered.parent
            if project.start.resolve().is_relative_to(covered):
                return bool(rules[folder] != "DO_NOT_TRUST")
        return False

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
        return [call_from_table(self.name, tool_name, tool_input)]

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


AGENT = GeminiCli()
