"""The entries that make another agent call Superagent."""

import os
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence

from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.agents.registry import SERVER, ExternalAgent
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.programs import DEPTH_VARIABLE, inherited_names

# An agent lets the call through when it gives up on a hook, so `fire` gives up first.
FIRE_SECONDS = 900
ENTRY_SECONDS = 960

_SUBAGENT_STOP = "SubagentStop"
_SERVER_MARK = " mcp --agent "
# Exit 2 blocks in every agent, but in Codex and Gemini CLI only with some text on stderr.
# The payload is read first, because an agent that cannot write it may not look at the exit code.
_OR_BLOCK = "|| /bin/sh -c 'cat >/dev/null; echo Blocked: the Superagent hooks could not run. >&2; exit 2'"
_OR_WARN = "|| exit 1"


def needed_events(agent: ExternalAgent, hooks: Iterable[Hook]) -> dict[str, bool]:
    """The events that need an entry, and whether each must fail closed."""
    events: dict[str, bool] = {}
    for hook in hooks:
        # A typed prompt is what accepts a change that the user made to a hook.
        events.setdefault(Event.USER_PROMPT.value, False)
        for handler in hook.handlers:
            if handler.event in agent.events.values():
                closes = handler.is_redactor or (handler.is_gate and handler.fails_closed)
                events[handler.event.value] = closes or events.get(handler.event, False)
            if handler.event is Event.STOP and handler.subagents and _SUBAGENT_STOP in agent.events:
                events[_SUBAGENT_STOP] = False
    return events


def hook_entries(agent: ExternalAgent, project: Project, events: Mapping[str, bool]) -> dict[str, JsonObject]:
    line = _shell_line(project, "ih", "fire", "--agent", agent.name)
    entries: dict[str, JsonObject] = {}
    for theirs, ours in agent.events.items():
        if (theirs if theirs == _SUBAGENT_STOP else ours) in events:
            entry: JsonObject = {
                "type": "command",
                "command": f"{line} {_OR_BLOCK if events[ours] else _OR_WARN}",
            }
            if ours is not Event.SESSION_END:  # The agents keep their exit short.
                entry["timeout"] = ENTRY_SECONDS * agent.timeout_unit
            if agent.name == "claude" and events[ours] and ours in GATED:
                entry["onFailure"] = "block"  # Also when its own timeout ends the entry.
            if agent.name == "gemini":
                entry["name"] = SERVER  # Else it shows the whole command on every call.
            # Gemini CLI sends "auto" before every request, whether it then compacts or not.
            only = {"matcher": "manual"} if theirs == "PreCompress" else {}
            entries[theirs] = only | {"hooks": [entry]}
    return entries


def server_entry(agent: ExternalAgent, project: Project, hooks: Sequence[Hook]) -> JsonObject:
    words = ("mcp", "--agent", agent.name)
    program, *args = _words(project, *words)
    env = {"SUPERAGENT_HOME": str(project.settings_folder)}
    entry: JsonObject = {"command": program, "args": args, "env": env}
    if any("$" in text for text in (program, *args, *env.values())):
        entry = {"command": "/bin/sh", "args": ["-c", _shell_line(project, *words)]}
    if agent.name == "codex":  # It has a short time limit, and passes on only the variables that are named.
        names = inherited_names(action for hook in hooks for action in hook.actions)
        entry |= {"tool_timeout_sec": ENTRY_SECONDS, "env_vars": sorted({DEPTH_VARIABLE, *names})}
    return entry


def is_our_server(entry: object) -> bool:
    args = entry.get("args") if isinstance(entry, dict) else None
    return isinstance(args, list) and _SERVER_MARK in " ".join(map(str, args))


def _words(project: Project, *words: str) -> list[str]:
    if os.path.basename(sys.argv[0]) == "superagent":
        program = [os.path.abspath(sys.argv[0])]
    else:
        program = [sys.executable, "-P", "-m", "superagent"]
    return [*program, "--cwd", str(project.root), *words]


def _shell_line(project: Project, *words: str) -> str:
    line = (
        f"SUPERAGENT_HOME={shlex.quote(str(project.settings_folder))} {shlex.join(_words(project, *words))}"
    )
    # The agents expand `$NAME` in their configs, whatever the quotes. Every `$` here is inside single ones.
    return line.replace("$", "$''")
