"""What each agent's module provides, and the records that pass between it and our hooks."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.project import Project
from superagent.core.text import JsonObject, join_paragraphs
from superagent.core.tool_table import TOOLS
from superagent.hooks.definitions import Hook
from superagent.hooks.event_table import Event, agent_events
from superagent.hooks.events import Decision

SERVER = "superagent"  # Our MCP server's name in their configs.
# An agent lets the call through when it gives up on a hook, so `ih fire` gives up first.
FIRE_SECONDS = 900
ENTRY_SECONDS = 960
# It needs an entry of its own, and only for `stop` handlers that follow into sub-agents.
SUBAGENT_STOP = "SubagentStop"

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


class OffSwitch(NamedTuple):
    """The setting with which a user switches all of an agent's hooks off."""

    files: tuple[str, ...]  # In order of precedence.
    key: str  # Dots separate nested keys.
    value: bool


class ExternalAgent(ABC):
    """Another agent. Its names for our events and tools are in the event table and the tool table."""

    name: str
    title: str
    hooks_file: str
    servers_file: str
    skills_folder: str
    off_switch: OffSwitch
    next_step: str  # What the user must do after an export.
    timeout_units_per_second = 1
    hides_user_only_skills = False
    can_ask = False  # Whether it puts a hook's question about a tool call to the user.
    resubmits_stop_reason = False  # Whether a stop handler's reason comes back as a user's prompt.

    @cached_property
    def events(self) -> Mapping[str, Event]:
        """Our event for each of the agent's event names."""
        return agent_events(self.name)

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
