"""A plugin's MCP servers: its `.mcp.json`, and `mcpServers` in its manifest."""

import os
from dataclasses import replace

from superagent.hooks.definitions import NewPart
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.mcp_files import PROJECT_FILE
from superagent.hooks.new_parts import MCP_SERVERS


def plugin_server_parts(manifest: Fields, claude_env: ClaudeEnv, plugin_name: str) -> list[NewPart]:
    """Return the part that adds the plugin's servers, if it has any."""
    usual_file = claude_env.folder / PROJECT_FILE
    has_usual_file = os.path.lexists(usual_file)
    items = manifest.values.get("mcpServers") or []
    if not has_usual_file and not items:
        return []
    from superagent.hooks.formats.mcp_entries import ServerReader

    reader = ServerReader(claude_env.program, plugin_name)
    if has_usual_file:
        reader.read_file(usual_file)
    if not isinstance(items, list):
        items = [items]
    for item in items:
        if isinstance(item, dict):
            reader.read_table(replace(manifest, values=item, place=("mcpServers",)))
        elif not isinstance(item, str):
            reader.warnings.append(str(manifest.wrong("mcpServers", "a path or a table of servers")))
        elif claude_env.folder / item not in reader.files:
            reader.read_file(claude_env.folder / item)
    if not reader.servers and not reader.warnings:
        return []
    return [NewPart(MCP_SERVERS, reader.add_to)]
