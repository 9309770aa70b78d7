"""Codex: its config files, entries, payloads and replies.

Codex ignores a whole reply that has one part which it does not support.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project, main_checkout
from superagent.core.text import JsonObject, as_text
from superagent.core.tool_table import native_tool_names
from superagent.export.agents.adapter import (
    ENTRY_SECONDS,
    ExternalAgent,
    HookOutcome,
    NativeCall,
    Obstacle,
    Places,
    switched_off,
    with_absolute_paths,
)
from superagent.export.agents.claude_protocol import (
    context_output,
    halt_output,
    our_tool_name,
    specific_output,
)
from superagent.export.agents.codex_patches import patch_calls
from superagent.export.agents.codex_trust import trusts_gate_entry, trusts_project
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event
from superagent.hooks.programs import DEPTH_VARIABLE, inherited_names
from superagent.shell.parse import simple_commands

# `apply_patch ...` or `cd FOLDER && apply_patch ...`
_PATCH_IN_SHELL = re.compile(r"\s*(?:cd (?P<folder>[^\n&]+)&&\s*)?apply_?patch\b")
_PATCH_FAILED = re.compile(r"Exit code: (?!0)")


class Codex(ExternalAgent):
    name = "codex"
    title = "Codex"
    project_places = Places(".codex/hooks.json", ".codex/config.toml", ".codex/skills")
    user_places = Places("hooks.json", "config.toml", "skills")
    config_folder = "~/.codex"
    config_variable = "CODEX_HOME"
    global_next_step = "Restart Codex, and trust the entries (/hooks). Until then it skips them."
    next_step = "Restart Codex, and trust this folder and the entries (/hooks).\nUntil then it skips them."
    can_ask = False  # It lets the call through on a hook's question.

    def project_files_read(self, project: Project) -> list[Path]:
        main = main_checkout(project.root)
        if main is None:
            return [self.hooks_path(project)]
        # A worktree gets the main checkout's hooks, but only if it has the folder itself.
        if not self.hooks_path(project).parent.is_dir():
            return []
        return [main / self.project_places.hooks_file]

    def switches(self, project: Project) -> list[Obstacle]:
        files = [project.root / self.project_places.servers_file, self._user_config(project)]
        return switched_off(project, files, "features.hooks", False)

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        config = self._user_config(project)
        is_users_own = hooks_path == self.hooks_path(project.global_project)
        if not is_users_own and not trusts_project(config, project):
            cause = "It skips this project's entries, as you have not trusted the folder."
            return [Obstacle(cause, "Start codex here, and trust the folder and the entries (/hooks).")]
        if not trusts_gate_entry(config, hooks_path):
            cause = (
                f"It skips the entries in {project.display(hooks_path)}: they are not trusted, or disabled."
            )
            return [Obstacle(cause, "Start codex, type /hooks, and trust them.")]
        return []

    def _user_config(self, project: Project) -> Path:
        return self.user_folder(project.env) / self.user_places.servers_file

    def server_settings(self, hooks: Sequence[Hook]) -> JsonObject:
        # Codex has a short time limit, and passes on only the variables that are named.
        variables = {DEPTH_VARIABLE}
        for hook in hooks:
            variables.update(inherited_names(hook.actions))
        return {"tool_timeout_sec": ENTRY_SECONDS, "env_vars": sorted(variables)}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        main = main_checkout(project.root)
        if main is None:
            return []
        return [f"In a linked worktree, Codex reads the main checkout's hooks. Export in {main} too."]

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name == "apply_patch":
            return patch_calls(str(tool_input.get("command"))) or [NativeCall(tool_name, tool_input)]
        if tool_name == "view_image":
            return [NativeCall("read_file", tool_input | {"file_path": tool_input.get("path")})]
        our_names = native_tool_names(self.name)
        if our_names.get(tool_name) == "bash":
            return _shell_calls(payload, env)
        return [NativeCall(our_names.get(tool_name, tool_name), tool_input, restore=dict)]

    def served_tool(self, payload: JsonObject) -> str:
        return our_tool_name(payload)

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        response = payload.get("tool_response")
        text = as_text(response)
        if isinstance(response, dict):
            return text, response.get("isError") is True
        if payload["tool_name"] == "apply_patch":
            return text, bool(_PATCH_FAILED.match(text))
        # Of a shell command, Codex sends the output and no exit code.
        return text, False

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        if outcome.event is Event.PRE_TOOL:
            return _pre_tool_reply(payload, outcome)
        halt = halt_output(outcome)
        if outcome.decision == "deny":
            return halt | {"decision": "block", "reason": outcome.explanation}
        context = context_output(payload, outcome)
        if outcome.result is not None:
            return context | {"decision": "block", "reason": outcome.result.strip() or "(no output)"}
        return halt | context


def _shell_calls(payload: JsonObject, env: Environment) -> list[NativeCall]:
    tool_input = payload["tool_input"]
    line = str(tool_input.get("command"))
    patch = _PATCH_IN_SHELL.match(line)
    if patch is None:
        return [NativeCall("bash", tool_input, restore=lambda args: {"command": args.get("command")})]
    # Codex applies such a line itself, as it does a call of apply_patch.
    cd_command = simple_commands(f"cd {patch['folder'] or ''}").commands[0]
    folder = os.path.join(payload["cwd"], *cd_command.words[1:])
    file_calls = [with_absolute_paths(call, folder, env) for call in patch_calls(line)]
    return [NativeCall("bash", tool_input), *file_calls]


def _pre_tool_reply(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    if outcome.decision == "deny":
        return specific_output(
            payload, permissionDecision="deny", permissionDecisionReason=outcome.explanation
        )
    if outcome.tool_input is None:
        return specific_output(payload, additionalContext=outcome.context)
    # "allow" is how Codex takes a rewrite. Its own approvals still apply.
    return specific_output(
        payload,
        permissionDecision="allow",
        updatedInput=outcome.tool_input,
        additionalContext=outcome.context,
    )


AGENT = Codex()
