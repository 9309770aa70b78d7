"""Reads what the user has trusted in Codex. It skips all else without a word."""

import hashlib
import json
from pathlib import Path

from superagent.core.project import Project, main_checkout
from superagent.core.text import JsonObject
from superagent.export.agents.agent_settings import exported_entries, read_table

_DEFAULT_SECONDS = 600


def trusts_project(config: Path, project: Project) -> bool:
    projects = read_table(config, "projects")
    for folder in (project.start, project.root, main_checkout(project.root)):
        settings = projects.get(str(folder))
        if isinstance(settings, dict) and "trust_level" in settings:
            return bool(settings["trust_level"] == "trusted")
    return False


def trusts_gate_entry(config: Path, hooks_path: Path) -> bool:
    """Tell whether our entry for tool calls is enabled, and is the same as when the user trusted it."""
    states = read_table(config, "hooks.state")
    for found in exported_entries(hooks_path, "PreToolUse"):
        for path in (hooks_path, hooks_path.resolve()):
            state = states.get(f"{path}:pre_tool_use:{found.group_index}:{found.entry_index}")
            if isinstance(state, dict) and state.get("enabled") is not False:
                return bool(state.get("trusted_hash") == gate_hash(found.entry))
    return False


def gate_hash(entry: JsonObject) -> str:
    handler = {
        "type": "command",
        "command": entry["command"],
        "timeout": entry.get("timeout", _DEFAULT_SECONDS),
        "async": False,
    }
    identity = {"event_name": "pre_tool_use", "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
