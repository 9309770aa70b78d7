"""opencode: where its plugin goes, and its tool calls. The plugin is opencode.mjs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import (
    ENTRY_SECONDS,
    SERVER,
    NativeCall,
    Obstacle,
    Places,
    call_from_table,
    switched_off_by_variable,
)
from superagent.export.agents.codex_patches import patch_calls
from superagent.export.agents.plugin_agent import PluginAgent
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event

_PLUGIN = "plugins/superagent.js"


class Opencode(PluginAgent):
    name = "opencode"
    title = "opencode"
    project_places = Places(f".opencode/{_PLUGIN}", f".opencode/{_PLUGIN}", ".opencode/skills")
    user_places = Places(_PLUGIN, _PLUGIN, "skills")
    next_step = "Restart opencode."
    global_next_step = next_step

    def user_folder(self, env: Environment) -> Path:
        return Path(env.get("XDG_CONFIG_HOME") or env.home / ".config").absolute() / "opencode"

    def server_settings(self, hooks: Sequence[Hook]) -> JsonObject:
        return {"timeout": ENTRY_SECONDS * 1000}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        if Event.STOP in events:
            return ["`opencode run` ends without waiting for a stop handler."]
        return []

    def switches(self, project: Project) -> list[Obstacle]:
        return switched_off_by_variable(project, "OPENCODE_PURE")

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        obstacles = super().obstacles(project, hooks_path)
        if hooks_path != self.hooks_path(project.global_project):
            obstacles += switched_off_by_variable(project, "OPENCODE_DISABLE_PROJECT_CONFIG")
        return obstacles

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name == "apply_patch":
            return patch_calls(str(tool_input.get("patchText"))) or [NativeCall(tool_name, tool_input)]
        return [call_from_table(self.name, tool_name, tool_input)]

    def served_tool(self, payload: JsonObject) -> str:
        name: str = payload["tool_name"]
        if not name.startswith(f"{SERVER}_"):
            return ""
        return name.removeprefix(f"{SERVER}_")


AGENT = Opencode()
