"""pi: where its extension goes, and its tool calls. The extension is pi.mjs."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ENTRY_SECONDS, NativeCall, Obstacle, Places, call_from_table
from superagent.export.agents.agent_settings import read_setting, read_table
from superagent.export.agents.claude_protocol import our_tool_name
from superagent.export.agents.plugin_agent import PluginAgent
from superagent.hooks.definitions import Hook

_EXTENSION = "extensions/superagent.js"
_FILE_TOOLS = ("read", "write", "edit", "ls", "find", "grep")


class Pi(PluginAgent):
    name = "pi"
    title = "pi"
    project_places = Places(f".pi/{_EXTENSION}", f".pi/{_EXTENSION}", ".pi/skills")
    user_places = Places(_EXTENSION, _EXTENSION, "skills")
    config_folder = "~/.pi/agent"
    config_variable = "PI_CODING_AGENT_DIR"
    next_step = "Restart pi, and trust this folder (/trust). Until then it skips the extension."
    global_next_step = "Restart pi."
    hides_user_only_skills = True
    can_ask = True

    def server_settings(self, hooks: Sequence[Hook]) -> JsonObject:
        return {"exposure": "direct", "timeout": ENTRY_SECONDS}

    def project_files_read(self, project: Project) -> list[Path]:
        return [project.start / self.project_places.hooks_file]

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        obstacles = super().obstacles(project, hooks_path)
        if hooks_path != self.hooks_path(project.global_project) and not self._is_trusted(project):
            cause = "It skips this project's extension, as you have not trusted the folder."
            fix = "Type /trust in pi, or run: superagent ih export --global --agents pi"
            obstacles.append(Obstacle(cause, fix))
        return obstacles

    def _is_trusted(self, project: Project) -> bool:
        user_folder = self.user_folder(project.env)
        decisions = read_table(user_folder / "trust.json")
        start = project.start.resolve()
        for folder in (start, *start.parents):
            if isinstance(decisions.get(str(folder)), bool):
                return bool(decisions[str(folder)])
        return bool(read_setting(user_folder / "settings.json", "defaultProjectTrust") == "always")

    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        tool_name: str = payload["tool_name"]
        tool_input = payload["tool_input"]
        if tool_name in _FILE_TOOLS and isinstance(tool_input.get("path"), str):
            tool_input = tool_input | {"path": _plain_path(tool_input["path"])}
        if tool_name != "edit" or not tool_input.get("edits"):
            return [call_from_table(self.name, tool_name, tool_input)]
        calls = []
        for edit in tool_input["edits"]:
            change = {"old_string": edit.get("oldText"), "new_string": edit.get("newText")}
            calls.append(NativeCall("file_edit", {"file_path": tool_input.get("path")} | change))
        return calls

    def served_tool(self, payload: JsonObject) -> str:
        return our_tool_name(payload)


def _plain_path(path: str) -> str:
    """Return the path that pi opens, which reads `@NAME` and `file:///NAME` as NAME."""
    path = path.removeprefix("@")
    if path.startswith("file://"):
        return unquote(urlsplit(path).path)
    return path


AGENT = Pi()
