"""Short ways to write and activate the files of other tools."""

import sys
from pathlib import Path

import yaml

from tests.support.files import write
from tests.support.session import switch_on

LOG = "cat >> log"


def activated(project, name, content):
    """Writes the file that this name activates."""
    path = Path(name).expanduser() if name.startswith("~") else project.root / name
    write(
        path,
        yaml.safe_dump(content) if name.endswith(("yml", "yaml")) and isinstance(content, dict) else content,
    )
    switch_on(project, name)
    return path


def group(command=None, matcher="", **options):
    """One matcher with one handler, in Claude Code's shape."""
    entry = {"type": "command", "command": command} if command else {}
    return [{"matcher": matcher, "hooks": [entry | options]}]


def claude_hooks(project, **events):
    return activated(project, ".claude/settings.json", {"hooks": events})


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def model_read(server):
    """All that the last request holds, but for the system prompt."""
    return "\n".join(each.get("content") or "" for each in server.requests[-1]["messages"][1:])


def mcp_entry(**more):
    """The `mcpServers` entry of the test server."""
    return {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))], **more}
