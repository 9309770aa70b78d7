"""What each agent's module provides, and the records that pass between it and our hooks."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject, join_paragraphs
from superagent.core.tool_table import TOOLS, native_tool_names
from superagent.export.agents.agent_settings import exported_entries, read_setting
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import GATED, Event, agent_events
from superagent.hooks.events import Decision

SERVER = "superagent"  # Our MCP server's name in their configs.
# An agent lets the call through when it gives up on a hook, so `ih fire` gives up first.
FIRE_SECONDS = 900
ENTRY_SECONDS = 960
# It needs an entry of its own, and only for `stop` handlers that follow into sub-agents.
SUBAGENT_STOP = "SubagentStop"
COULD_NOT_RUN = "Blocked: the Superagent hooks could not run."

_PATH_ARGUMENTS = {spec.path_argument for spec in TOOLS.values() if spec.path_argument}


class NativeCall(NamedTuple):
    """Another agent's tool call, with our names for the tool and its arguments."""

    name: str
    args: JsonObject
    # Turns rewritten arguments into the agent's own. None where the agent cannot take a rewrite.
    restore: Callable[[JsonObject], JsonObject] | None = None


class HookOutcome(NamedTuple):
    """What the hooks decided about one payload."""

    event: Event
    decision: Decision | None = None
    reason: str = ""
    context: str = ""
    tool_input: JsonObject | None = None  # The rewritten arguments, in the agent's terms.
    result: str | None = None  # The rewritten result.
    halt: bool = False

    @property
    def explanation(self) -> str:
        return join_paragraphs(self.reason, self.context)


class Places(NamedTuple):
    """Where an agent finds our entries. A relative path starts at the project."""

    hooks_file: str
    servers_file: str
    skills_folder: str


class Obstacle(NamedTuple):
    """A reason for which an agent skips our entries and says nothing."""

    cause: str
    fix: str


class EventEntry(NamedTuple):
    """What an agent runs on one of its events."""

    event: Event
    command: str  # A shell line, which blocks by itself if the event must fail closed.
    fails_closed: bool


class ExternalAgent(ABC):
    """Another agent. Its names for our events and tools are in the event table and the tool table."""

    name: str
    title: str
    project_places: Places
    user_places: Places  # A relative path starts at `config_folder`.
    config_folder: str  # The usual place of the user's own config.
    config_variable = ""  # It names another place.
    session_folder_variable = ""  # It names where the session began. Without one, entries run there.
    next_step: str  # What the user must do after an export to a project.
    global_next_step: str
    owns_hooks_file = False  # Whether the whole file is ours. `own_file` then gives its text.
    also_runs: tuple[str, ...] = ()  # Other agents, whose entries in a project it runs as well.
    runs_entries_in_bash = False
    blocks_by_exit_code = True  # Whether exit code 2 blocks on every gated event, with stderr as the reason.
    timeout_units_per_second = 1
    hides_user_only_skills = False
    can_ask = False  # Whether it puts a hook's question about a tool call to the user.
    resubmits_stop_reason = False  # Whether a stop handler's reason comes back as a user's prompt.

    @cached_property
    def events(self) -> Mapping[str, Event]:
        """Our event for each of the agent's event names."""
        return agent_events(self.name)

    @property
    def gate_event(self) -> str:
        """The agent's name for the event before a tool call."""
        return next(name for name, event in self.events.items() if event is Event.PRE_TOOL)

    def is_installed(self, env: Environment) -> bool:
        """An agent that lives in an editor has no program on PATH, but it has its config."""
        return bool(env.which(self.name)) or self.user_folder(env).is_dir()

    def user_folder(self, env: Environment) -> Path:
        return Path(env.expanduser(env.get(self.config_variable) or self.config_folder)).absolute()

    def places(self, project: Project) -> Places:
        """Return the places for this project's export, or the user's own for the global export."""
        if not project.is_global:
            return self.project_places
        folder = self.user_folder(project.env)
        return Places(*(str(folder / name) for name in self.user_places))

    def hooks_path(self, project: Project) -> Path:
        return project.root / self.places(project).hooks_file

    def export_command(self, project: Project, hooks_path: Path) -> str:
        """Return the command that writes this hooks file."""
        if hooks_path == self.hooks_path(project.global_project):
            return f"superagent ih export --global --agents {self.name}"
        if hooks_path != self.hooks_path(project):
            root = str(hooks_path).removesuffix(f"/{self.project_places.hooks_file}")
            return f"superagent --cwd {shlex.quote(root)} ih export --agents {self.name}"
        return f"superagent ih export --agents {self.name}"

    def every_event(self) -> dict[str, bool]:
        """Return what `needed_events` would for any hooks, since a global export serves every project."""
        needed = {event.value: event in GATED or event is Event.POST_TOOL for event in self.events.values()}
        if SUBAGENT_STOP in self.events:
            needed[SUBAGENT_STOP] = False
        return needed

    def needed_events(self, hooks: Iterable[Hook]) -> dict[str, bool]:
        """Return the events for which these hooks need an entry, and whether each must fail closed."""
        needed: dict[str, bool] = {}
        for hook in hooks:
            # A typed prompt is what accepts a change that the user made to a hook.
            needed.setdefault(Event.USER_PROMPT.value, False)
            for handler in hook.handlers:
                event = handler.event
                if event in self.events.values():
                    needed.setdefault(event.value, False)
                    if handler.is_redactor or (handler.is_gate and handler.fails_closed):
                        needed[event.value] = True
                if event is Event.STOP and handler.subagents and SUBAGENT_STOP in self.events:
                    needed[SUBAGENT_STOP] = False
        return needed

    def hook_group(self, entry: JsonObject, event: Event, *, fails_closed: bool) -> JsonObject:
        """Wrap a command entry in the group that goes into the agent's hooks file."""
        return {"hooks": [entry]}

    def own_file(self, entries: Mapping[str, EventEntry], server: JsonObject | None, host: JsonObject) -> str:
        """Return the text of a hooks file that is all ours. `host` says how a plugin reaches the hooks."""
        raise NotImplementedError

    def gate_command(self, path: Path) -> str | None:
        """Return the shell line that this hooks file runs before a tool call, if it has one of ours."""
        for found in exported_entries(path, self.gate_event):
            return str(found.entry["command"])
        return None

    def project_files_read(self, project: Project) -> list[Path]:
        """Return the hooks files that a session reads when it starts where the user is, besides their own."""
        return [self.hooks_path(project)]

    def switches(self, project: Project) -> list[Obstacle]:
        """Return the settings that switch all of the agent's hooks off here."""
        return []

    def obstacles(self, project: Project, hooks_path: Path) -> list[Obstacle]:
        """Return why else a session in this project would skip the entries of this file."""
        return []

    def is_sender(self, payload: JsonObject) -> bool:
        """Tell whether this agent sent a payload that came through the entry of one in `also_runs`."""
        return False

    def normalize(self, payload: JsonObject) -> JsonObject:
        """Give a payload the keys that Claude Code's have, where it differs."""
        return payload

    def blocking_command(self, event: Event) -> str:
        """Return the shell command that blocks this event when Superagent has given no reply."""
        # Codex and Gemini CLI take exit code 2 only with some text on stderr.
        # The payload is read first, because an agent that cannot write it may not look at the exit code.
        return f"/bin/sh -c 'cat >/dev/null; echo {COULD_NOT_RUN} >&2; exit 2'"

    def server_settings(self, hooks: Sequence[Hook]) -> JsonObject:
        """Return what the agent needs to know about our MCP server besides its command."""
        return {}

    def export_notes(self, project: Project, hooks: Sequence[Hook], events: Mapping[str, bool]) -> list[str]:
        """Return the agent's limits that the user should hear of after exporting these hooks."""
        return []

    @abstractmethod
    def calls(self, payload: JsonObject, env: Environment) -> list[NativeCall]:
        """Translate the payload's tool call into one or more of ours."""

    @abstractmethod
    def served_tool(self, payload: JsonObject) -> str:
        """Return the tool's name if the call goes to our own MCP server, or else an empty string."""

    @abstractmethod
    def result(self, payload: JsonObject) -> tuple[str, bool]:
        """Return the tool's result as text, and whether it is an error."""

    @abstractmethod
    def reply(self, payload: JsonObject, outcome: HookOutcome) -> JsonObject:
        """Translate the outcome into the JSON that the agent expects on stdout."""


def path_arguments(args: JsonObject) -> dict[str, str]:
    """Return the arguments that name a file or a folder."""
    return {key: value for key, value in args.items() if key in _PATH_ARGUMENTS and isinstance(value, str)}


def with_absolute_paths(call: NativeCall, folder: str, env: Environment) -> NativeCall:
    """Resolve a file tool's paths against `folder`, since hooks would take them as the project's."""
    spec = TOOLS.get(call.name)
    # A tool that no other agent has can only be a stranger with the same name.
    if spec is None or not spec.path_argument or not spec.agents:
        return call
    args = dict(call.args)
    for key, path in path_arguments(args).items():
        args[key] = os.path.join(folder, env.expanduser(path))
    return call._replace(args=args)


def switched_off(project: Project, paths: Sequence[Path], key: str, value: bool) -> list[Obstacle]:
    """Report a setting that switches all of an agent's hooks off. The first file that has it decides."""
    for path in paths:
        setting = read_setting(path, key)
        if setting is value:
            return [Obstacle(f"{key} in {project.display(path)} switches all hooks off.", "Remove it.")]
        if setting is not None:
            break
    return []


def switched_off_by_variable(project: Project, name: str) -> list[Obstacle]:
    if project.env.get(name, "").lower() in ("", "0", "false"):
        return []
    return [Obstacle(f"The variable {name} switches our entries off.", f"Run: unset {name}")]


def rename_keys(args: JsonObject, new_keys: Mapping[str, str]) -> JsonObject:
    # A stray key with one of the new names is dropped, or a guard would check a value that the tool ignores.
    return {new_keys.get(key, key): value for key, value in args.items() if key not in new_keys.values()}


def call_from_table(agent_name: str, tool_name: str, tool_input: JsonObject) -> NativeCall:
    """Translate a call as the tool table says. A tool that is not in it keeps its names."""
    name = native_tool_names(agent_name).get(tool_name)
    if name is None:
        return NativeCall(tool_name, tool_input, restore=dict)
    their_keys = TOOLS[name].agents[agent_name].arguments
    our_keys = {theirs: ours for ours, theirs in their_keys.items()}
    return NativeCall(name, rename_keys(tool_input, our_keys), lambda args: rename_keys(args, their_keys))
