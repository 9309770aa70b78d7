"""GitHub Copilot CLI: its config files, entries, payloads and replies.

An event that is named in PascalCase gets a payload in Claude Code's form, with Copilot's own arguments.
"""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project, main_checkout
from superagent.core.text import JsonObject, as_text
from superagent.export.agents.adapter import (
    COULD_NOT_RUN,
    ENTRY_SECONDS,
    SERVER,
    EventEntry,
    ExternalAgent,
    HookOutcome,
    NativeCall,
    Obstacle,
    Places,
    call_from_table,
    switched_off,
)
from superagent.export.agents.agent_settings import read_list
from superagent.export.agents.codex_patches import patch_calls
from superagent.hooks.definitions import Hook
from superagent.hooks.engine.verdicts import WITHHELD
from superagent.hooks.event_table import Event

_COMMAND_FAILED = re.compile(r"completed with exit code [1-9]\d*>\s*$")
_TRUST_VARIABLES = ("COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS")
_PROJECT_SETTINGS = (
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
)
# One of its tools does several jobs, which its `command` argument names.
_EDITOR_JOBS = {"view": "Read", "create": "Write"}


class CopilotCli(ExternalAgent):
    name = "copilot"
    title = "Copilot CLI"
    project_places = Places(".github/hooks/superagent.json", ".github/mcp.json", ".github/skills")
    user_places = Places("hooks/superagent.json", "mcp-config.json", "skills")
    config_folder = "~/.copilot"
    config_variable = "COPILOT_HOME"
    session_folder_variable = "COPILOT_PROJECT_DIR"
    next_step = (
        "Restart Copilot CLI, and trust this folder for good. Until then `copilot -p` skips the entries."
    )
    global_next_step = "Restart Copilot CLI."
    owns_hooks_file = True
    also_runs = ("claude",)
    can_ask = True
    resubmits_stop_reason = True
    blocks_by_exit_code = False

    def own_file(self, entries: Mapping[str, EventEntry], server: JsonObject | None, host: JsonObject) -> str:
        hooks = {}
        for name, entry in entries.items():
            # It lets a call through when a hook takes too long, so `ih fire` gives up first.
            hooks[name] = [{"type": "command", "command": entry.command, "timeoutSec": ENTRY_SECONDS}]
        return json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"

    def blocking_command(self, event: Event) -> str:
        outcome = HookOutcome(event, decision="deny", reason=COULD_NOT_RUN)
        if event is Event.POST_TOOL:
            outcome = HookOutcome(event, result=f"{WITHHELD} {COULD_NOT_RUN}")
        return f"{{ cat >/dev/null; echo {shlex.quote(json.dumps(self.reply({}, outcome)))}; }}"

    def server_settings(self, hooks: Sequence[Hook]) -> JsonObject:
        return {"tools": ["*"], "timeout": ENTRY_SECONDS * 1000}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        if events.get(Event.POST_TOOL):
            return ["Copilot CLI lets no hook mask the error of a tool that failed."]
        return []

    def switches(self, project: Project) -> list[Obstacle]:
        files = [project.root / name for name in _PROJECT_SETTINGS]
        files += [self.user_folder(project.env) / name for name in ("settings.json", "config.json")]
        return switched_off(project, files, "disableAllHooks", True)

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        obstacles = switched_off(project, [hooks_path], "disableAllHooks", True)
        if hooks_path != self.hooks_path(project.global_project) and not self._is_trusted(project):
            cause = "`copilot -p` skips this project's entries, as you have not trusted the folder."
            fix = "Trust it in copilot for good, or run: superagent ih export --global --agents copilot"
            obstacles.append(Obstacle(cause, fix))
        return obstacles

    def _is_trusted(self, project: Project) -> bool:
        if any(project.env.get(name) == "true" for name in _TRUST_VARIABLES):
            return True
        trusted = read_list(self.user_folder(project.env) / "config.json", "trustedFolders")
        checkouts = [project.root, main_checkout(project.root) or project.root]
        return any(
            checkout.is_relative_to(project.resolve(str(each))) for each in trusted for checkout in checkouts
        )

    def is_sender(self, payload: JsonObject) -> bool:
        # Its variables prove nothing, as a Claude Code that it started has them too.
        return "timestamp" in payload and "permission_mode" not in payload

    def normalize(self, payload: JsonObject) -> JsonObject:
        if payload.get("source") == "new":
            return payload | {"source": "startup"}
        return payload

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name in ("Edit", "apply_patch") and "path" not in tool_input:
            patch = "\n".join(value for value in tool_input.values() if isinstance(value, str))
            return patch_calls(patch) or [NativeCall(tool_name, tool_input)]
        if tool_name == "Edit":
            tool_name = _EDITOR_JOBS.get(str(tool_input.get("command")), tool_name)
        folders = tool_input.get("paths")
        if tool_name in ("Grep", "Glob") and isinstance(folders, list) and folders:
            searches = [
                call_from_table(self.name, tool_name, tool_input | {"paths": each}) for each in folders
            ]
            return [search._replace(restore=None) for search in searches]
        return [call_from_table(self.name, tool_name, tool_input)]

    def served_tool(self, payload: JsonObject) -> str:
        name: str = payload["tool_name"]
        if not name.startswith(f"{SERVER}-"):
            return ""
        return name.removeprefix(f"{SERVER}-")

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        if "tool_result" not in payload:
            return as_text(payload.get("error")), True
        text = as_text(payload["tool_result"].get("text_result_for_llm"))
        return text, payload["tool_name"] == "Bash" and bool(_COMMAND_FAILED.search(text))

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        fields: JsonObject = {"additionalContext": outcome.context}
        if outcome.event is Event.PRE_TOOL:
            fields["permissionDecision"] = outcome.decision
            fields["permissionDecisionReason"] = outcome.reason
            fields["modifiedArgs"] = outcome.tool_input
        elif outcome.event is Event.POST_TOOL:
            fields["additionalContext"] = outcome.explanation
            if outcome.result is not None:
                fields["modifiedResult"] = {
                    "resultType": "success",
                    "textResultForLlm": outcome.result or " ",
                }
        elif outcome.decision == "deny":
            return {"decision": "block", "reason": outcome.explanation}
        return {key: value for key, value in fields.items() if value not in (None, "")}


AGENT = CopilotCli()
