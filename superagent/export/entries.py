"""The entries that make another agent call Superagent."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ENTRY_SECONDS, SUBAGENT_STOP, EventEntry, ExternalAgent
from superagent.export.program import own_command
from superagent.export.resident.places import SHELL_CLIENT
from superagent.export.resident.plugins import plugin_settings
from superagent.export.routing import ENTRY_VARIABLE
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event

_SERVER_MARK = " mcp --agent "
_PROGRAM = "superagent"
_WARN = "exit 1"


class Target(NamedTuple):
    """The config file that an entry is for."""

    agent: ExternalAgent
    project: Project  # The global project stands for the user's own config.
    portable: bool = False  # Git tracks the file, so the entry names no path of this machine.


def event_entries(target: Target, events: Mapping[str, bool]) -> dict[str, EventEntry]:
    """Return our entry for each of the agent's event names. `events` says which must fail closed."""
    line = _fire_line(target)
    entries = {}
    for their_name, event in target.agent.events.items():
        if event not in events:
            continue
        if their_name == SUBAGENT_STOP and SUBAGENT_STOP not in events:
            continue
        on_failure = target.agent.blocking_command(event) if events[event] else _WARN
        entries[their_name] = EventEntry(event, f"{line} || {on_failure}", fails_closed=events[event])
    return entries


def hook_groups(agent: ExternalAgent, entries: Mapping[str, EventEntry]) -> dict[str, JsonObject]:
    """Return the entries in the form that Claude Code's settings have, which other agents adopted."""
    groups = {}
    for their_name, (event, command, fails_closed) in entries.items():
        entry: JsonObject = {"type": "command", "command": command}
        if event is not Event.SESSION_END:  # The agents keep their exit short.
            entry["timeout"] = ENTRY_SECONDS * agent.timeout_units_per_second
        groups[their_name] = agent.hook_group(entry, event, fails_closed=fails_closed)
    return groups


def plugin_host(target: Target) -> JsonObject:
    """Return how a plugin that runs inside the agent reaches the hooks."""
    if target.portable:
        return {"client": "-c", "command": [_fire_line(target)]}  # The plugin passes these to sh.
    command = _command(target, "ih", "fire", "--agent", target.agent.name)
    return plugin_settings(target.project.settings_folder, command) | {"env": _fire_variables(target)}


def server_entry(target: Target, hooks: Sequence[Hook]) -> JsonObject:
    """Return the settings with which the agent starts our MCP server."""
    command = _command(target, "mcp", "--agent", target.agent.name)
    variables = _variables(target)
    entry: JsonObject = {"command": command[0], "args": command[1:]}
    # Only a shell line can keep the agent from expanding a `$`.
    if any("$" in text for text in (*command, *variables.values())):
        entry = {"command": "/bin/sh", "args": ["-c", _shell_line(variables, command)]}
    elif variables:
        entry["env"] = variables
    return entry | target.agent.server_settings(hooks)


def is_our_server(entry: object) -> bool:
    """Tell whether an export wrote this MCP server entry."""
    if not isinstance(entry, dict):
        return False
    args = entry.get("args")
    return isinstance(args, list) and _SERVER_MARK in " ".join(map(str, [entry.get("command"), *args]))


def is_portable_command(target: Target, command: str) -> bool:
    """Tell whether this is exactly a line that export writes into a tracked file."""
    line = _fire_line(target._replace(portable=True))
    endings = (target.agent.blocking_command(Event.PRE_TOOL), _WARN)
    return any(command == f"{line} || {ending}" for ending in endings)


def through_host(fire_command: Sequence[str]) -> list[str]:
    """Return the words that have the resident host answer in place of this `ih fire` command."""
    return ["/bin/sh", str(SHELL_CLIENT), *fire_command]


def _fire_line(target: Target) -> str:
    command = _command(target, "ih", "fire", "--agent", target.agent.name)
    if not target.portable:
        command = through_host(command)
    return _shell_line(_fire_variables(target), command)


def _command(target: Target, *words: str) -> list[str]:
    if target.portable:
        return [_PROGRAM, *words]
    if target.project.is_global:
        return [*own_command(), *words]
    return [*own_command(), "--cwd", str(target.project.root), *words]


def _variables(target: Target) -> dict[str, str]:
    if target.portable:
        return {}
    return {"SUPERAGENT_HOME": str(target.project.settings_folder)}


def _fire_variables(target: Target) -> dict[str, str]:
    if target.project.is_global:
        return _variables(target) | {ENTRY_VARIABLE: "global"}
    if target.portable:
        return {ENTRY_VARIABLE: "shared"}
    return _variables(target)


def _shell_line(variables: Mapping[str, str], command: Sequence[str]) -> str:
    assignments = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    line = " ".join([*assignments, shlex.join(command)])
    # The agents expand `$NAME` in their configs, whatever the quotes. Every `$` here is inside single ones.
    return line.replace("$", "$''")
