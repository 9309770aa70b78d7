"""Gives each tool, command and skill of the active hooks a name that nothing else has."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import field
from typing import NamedTuple, TypeVar

from superagent.core.frozen import frozen
from superagent.core.project import is_global_hook
from superagent.hooks.definitions import AgentDefinition, Hook, HookCommand, HookTool, McpServer, Skill

MAX_TOOL_NAME = 64

Named = TypeVar("Named", Skill, AgentDefinition)

GENERAL_PURPOSE = AgentDefinition(
    name="general-purpose",
    description="Researches a question or carries out a task of several steps, with all your tools.",
    prompt="You are a sub-agent. Carry out the task, then report briefly what you found or changed.",
    model="",
    tools=None,
    handlers=(),
)


class ReservedNames(NamedTuple):
    """The names of the built-in tools and commands."""

    tools: Collection[str] = ()
    commands: Collection[str] = ()


class NamedTool(NamedTuple):
    name: str
    hook: str
    offer: HookTool

    @property
    def qualified(self) -> str:
        """The tool's name with its hook's name in front."""
        return api_name(f"{self.hook}__{self.offer.name}")


class NamedCommand(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    hook: str
    offer: HookCommand


class Collision(NamedTuple):
    hook: str  # The one that did not get the name.
    message: str
    is_mistake: bool = True  # A plugin's user cannot rename anything, so there it is only a note.


@frozen
class Offers:
    """What the active hooks offer, under the names that they were given."""

    tools: list[NamedTool] = field(default_factory=list)
    commands: list[NamedCommand] = field(default_factory=list)
    skills: dict[str, Skill] = field(default_factory=dict)
    agents: dict[str, AgentDefinition] = field(default_factory=dict)
    servers: list[tuple[str, McpServer]] = field(default_factory=list)  # Each with its hook's name.
    collisions: list[Collision] = field(default_factory=list)


def api_name(name: str) -> str:
    """Return a form of the name that model APIs accept."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(safe) <= MAX_TOOL_NAME:
        return safe
    suffix = "_" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return safe[: MAX_TOOL_NAME - len(suffix)] + suffix


def name_offers(hooks: Iterable[Hook], reserved: ReservedNames) -> Offers:
    """Name everything that the hooks offer. A built-in keeps its name, and so does the first hook to ask."""
    offers = Offers()
    tools = _Namespace("tool ", offers.collisions, reserved.tools, normalize=api_name)
    commands = _Namespace("/", offers.collisions, reserved.commands)
    skills = _Namespace("skill ", offers.collisions)
    agents = _Namespace("sub-agent ", offers.collisions)
    # The sort is stable. Global hooks ask first, so that no project takes their names.
    for hook in sorted(hooks, key=lambda hook: not is_global_hook(hook.name)):
        for tool in hook.tools:
            offers.tools.append(_name_tool(tools, hook, tool))
        for command in hook.commands:
            offers.commands.append(_name_command(commands, hook, command))
        offers.servers.extend((hook.name, server) for server in hook.mcp_servers)
        for skill in hook.skills:
            name = skills.claim(hook, skill.name, fallback=_prefixed(hook, skill.name))
            offers.skills[name] = skill._replace(name=name, aliases=_qualified_names(hook, skill.name))
        for agent in hook.agents:
            name = agents.claim(hook, agent.name, fallback=_prefixed(hook, agent.name))
            offers.agents[name] = agent._replace(name=name, aliases=_qualified_names(hook, agent.name))
    offers.agents.setdefault(GENERAL_PURPOSE.name, GENERAL_PURPOSE)  # Commands and skills assume it.
    return offers


class _Namespace:
    """The names of one kind that are taken, and by whom."""

    def __init__(
        self,
        label: str,
        collisions: list[Collision],
        reserved: Collection[str] = (),
        normalize: Callable[[str], str] = str,
    ) -> None:
        self._label = label  # It stands before a name in messages.
        self._collisions = collisions
        self._normalize = normalize
        self._owners = dict.fromkeys(reserved, "a built-in")

    def claim(self, hook: Hook, wanted: str, fallback: str) -> str:
        """Take the wanted name, or else the fallback, and return it. An empty fallback means no name."""
        name = wanted
        if wanted in self._owners:
            name = fallback
            while name in self._owners:
                name = self._normalize(f"{name}_")
            self._report(hook, wanted, name)
        if name:
            self._owners[name] = f'hook "{hook.name}"'
        return name

    def _report(self, hook: Hook, wanted: str, given: str) -> None:
        problem = f"{self._label}{wanted} collides with {self._owners[wanted]}"
        outcome = f"It is reachable as {self._label}{given}" if given else "The alias is left out"
        message = f'Hook "{hook.name}": {problem}. {outcome}.'
        if hook.plugin:
            self._collisions.append(Collision(hook.name, message, is_mistake=False))
        else:
            self._collisions.append(Collision(hook.name, f"{message} Rename it."))


def _name_tool(tools: _Namespace, hook: Hook, tool: HookTool) -> NamedTool:
    wanted = NamedTool(name=api_name(tool.name), hook=hook.name, offer=tool)
    name = tools.claim(hook, wanted.name, fallback=wanted.qualified)
    return wanted._replace(name=name)


def _name_command(commands: _Namespace, hook: Hook, command: HookCommand) -> NamedCommand:
    name = commands.claim(hook, command.name, fallback=_prefixed(hook, command.name))
    aliases = []
    for alias in command.aliases:
        if alias != command.name and commands.claim(hook, alias, fallback=""):
            aliases.append(alias)
    if hook.plugin and ":" not in command.name:
        qualified = f"{hook.plugin}:{command.name}"
        if qualified not in (name, *aliases, f"{hook.name}:{command.name}"):
            aliases.append(qualified)
    return NamedCommand(name=name, aliases=tuple(aliases), hook=hook.name, offer=command)


def _prefixed(hook: Hook, name: str) -> str:
    prefix = hook.name.strip("~./").replace("/", "-")
    return f"{prefix}:{name}"


def _qualified_names(hook: Hook, name: str) -> tuple[str, ...]:
    names = [_prefixed(hook, name)]
    if hook.plugin:
        names.insert(0, f"{hook.plugin}:{name}")
    return tuple(dict.fromkeys(names))


def find_named(offered: Mapping[str, Named], name: str) -> Named | None:
    """Find a skill or a sub-agent by its name, or as `PLUGIN:NAME`."""
    if name in offered:
        return offered[name]
    return next((each for each in offered.values() if name in each.aliases), None)
