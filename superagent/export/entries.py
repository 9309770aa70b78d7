"""The entries that make another agent call Superagent."""

import shlex
from collections.abc import Mapping, Sequence

from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ENTRY_SECONDS, SUBAGENT_STOP, ExternalAgent
from superagent.export.program import own_command
from superagent.export.resident.places import SHELL_CLIENT
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event

_SERVER_MARK = " mcp --agent "
# Exit 2 blocks in every agent, but in Codex and Gemini CLI only with some text on stderr.
# The payload is read first, because an agent that cannot write it may not look at the exit code.
_OR_BLOCK = "|| /bin/sh -c 'cat >/dev/null; echo Blocked: the Superagent hooks could not run. >&2; exit 2'"
_OR_WARN = "|| exit 1"


def hook_entries(agent: ExternalAgent, project: Project, events: Mapping[str, bool]) -> dict[str, JsonObject]:
    """Return our group for each of the agent's event names. `events` says which must fail closed."""
    line = _shell_line(project, through_host(_command(project, "ih", "fire", "--agent", agent.name)))
    groups: dict[str, JsonObject] = {}
    for their_name, event in agent.events.items():
        if event not in events:
            continue
        if their_name == SUBAGENT_STOP and SUBAGENT_STOP not in events:
            continue
        fails_closed = events[event]
        on_failure = _OR_BLOCK if fails_closed else _OR_WARN
        entry: JsonObject = {"type": "command", "command": f"{line} {on_failure}"}
        if event is not Event.SESSION_END:  # The agents keep their exit short.
            entry["timeout"] = ENTRY_SECONDS * agent.timeout_units_per_second
        groups[their_name] = agent.hook_group(entry, event, fails_closed=fails_closed)
    return groups


def server_entry(agent: ExternalAgent, project: Project, hooks: Sequence[Hook]) -> JsonObject:
    """Return the settings with which the agent starts our MCP server."""
    command = _command(project, "mcp", "--agent", agent.name)
    settings_folder = str(project.settings_folder)
    entry: JsonObject
    # Only a shell line can keep the agent from expanding a `$`.
    if any("$" in text for text in (*command, settings_folder)):
        entry = {"command": "/bin/sh", "args": ["-c", _shell_line(project, command)]}
    else:
        entry = {"command": command[0], "args": command[1:], "env": {"SUPERAGENT_HOME": settings_folder}}
    return entry | agent.server_settings(hooks)


def is_our_server(entry: object) -> bool:
    """Tell whether an export wrote this MCP server entry."""
    if not isinstance(entry, dict):
        return False
    args = entry.get("args")
    return isinstance(args, list) and _SERVER_MARK in " ".join(map(str, args))


def through_host(fire_command: Sequence[str]) -> list[str]:
    """Return the words that have the resident host answer in place of this `ih fire` command."""
    return ["/bin/sh", str(SHELL_CLIENT), *fire_command]


def _command(project: Project, *words: str) -> list[str]:
    return [*own_command(), "--cwd", str(project.root), *words]


def _shell_line(project: Project, command: Sequence[str]) -> str:
    settings_folder = shlex.quote(str(project.settings_folder))
    line = f"SUPERAGENT_HOME={settings_folder} {shlex.join(command)}"
    # The agents expand `$NAME` in their configs, whatever the quotes. Every `$` here is inside single ones.
    return line.replace("$", "$''")
