"""An agent that runs no command as a hook, but loads a JavaScript plugin. Export writes the whole plugin.

Its payloads have Claude Code's keys, and its replies are our outcome as it is.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, as_text
from superagent.documents import read_text
from superagent.export.agents.adapter import EventEntry, ExternalAgent, HookOutcome, Obstacle

_HEADING = "// `superagent ih export` wrote this file. Export again in place of editing it.\n"
_SETTINGS_LINE = re.compile(r"^const SUPERAGENT = (\{.*\});$", re.MULTILINE)
_EXPORT_KEYWORD = re.compile(r"^export (?!default)", re.MULTILINE)


class PluginAgent(ExternalAgent):
    """The plugin's own part is the file NAME.mjs beside this module."""

    owns_hooks_file = True

    def own_file(self, entries: Mapping[str, EventEntry], server: JsonObject | None, host: JsonObject) -> str:
        gate = entries.get(self.gate_event) or next(iter(entries.values()))
        settings = {
            "failsClosed": {name: entry.fails_closed for name, entry in entries.items()},
            "host": host,
            "server": server,
            "shellLine": gate.command,  # It marks the file as ours, and does by hand what the plugin does.
        }
        return self._source(settings)

    def gate_command(self, path: Path) -> str | None:
        settings = _read_settings(path)
        if self.gate_event not in settings.get("failsClosed", ()):
            return None
        return str(settings.get("shellLine"))

    def has_server(self, path: Path) -> bool:
        return bool(_read_settings(path).get("server"))

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        if read_text(hooks_path) == self._source(_read_settings(hooks_path)):
            return []
        cause = (
            f"{project.display(hooks_path)} is edited or out of date, so {self.title} may fail to load it."
        )
        return [Obstacle(cause, f"Run: {self.export_command(project, hooks_path)}")]

    def result(self, payload: JsonObject) -> tuple[str, bool]:
        return as_text(payload.get("tool_response")), payload.get("is_error") is True

    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        fields = {
            "decision": outcome.decision,
            "reason": outcome.reason or None,
            "context": outcome.context or None,
            "args": outcome.tool_input,
            "result": outcome.result,
            "halt": outcome.halt or None,
        }
        return {key: value for key, value in fields.items() if value is not None}

    def _source(self, settings: JsonObject) -> str:
        """The file imports only Node's own modules, since an agent goes on without a plugin that fails."""
        from superagent.export.resident.plugins import plugin_client

        folder = Path(__file__).parent
        own_parts = [
            (folder / name).read_text(encoding="utf-8") for name in ("plugin.mjs", f"{self.name}.mjs")
        ]
        # opencode would call every export as a plugin.
        code = _EXPORT_KEYWORD.sub("", "\n".join([plugin_client(), *own_parts]))
        return f"{_HEADING}const SUPERAGENT = {json.dumps(settings)};\n\n{code}"


def _read_settings(path: Path) -> JsonObject:
    try:
        line = _SETTINGS_LINE.search(read_text(path))
        return dict(json.loads(line[1])) if line else {}
    except (SuperagentError, OSError, ValueError):
        return {}
