"""Gives each tool, command and skill of the active hooks a name that nothing else has."""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from superagent.hooks.definitions import AgentDefinition, Hook, HookCommand, HookTool, Skill

MAX_TOOL_NAME = 64


class ReservedNames(NamedTuple):
    tools: Collection[str] = ()
    commands: Collection[str] = ()


class NamedTool(NamedTuple):
    name: str
    hook: str
    offer: HookTool

    @property
    def qualified(self) -> str:
        return api_name(f"{self.hook}__{self.offer.name}")


class NamedCommand(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    hook: str
    offer: HookCommand


@dataclass
class Offers:
    tools: list[NamedTool] = field(default_factory=list)
    commands: list[NamedCommand] = field(default_factory=list)
    skills: dict[str, Skill] = field(default_factory=dict)
    agents: dict[str, AgentDefinition] = field(default_factory=dict)
    collisions: list[tuple[str, str]] = field(default_factory=list)  # The hook, and what to tell its user.


def api_name(name: str) -> str:
    """A name that model APIs accept."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(safe) <= MAX_TOOL_NAME:
        return safe
    return f"{safe[: MAX_TOOL_NAME - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def name_offers(hooks: Iterable[Hook], reserved: ReservedNames) -> Offers:
    """Built-ins keep their names, and then the hook that comes first."""
    offers = Offers()
    tools, commands = dict.fromkeys(reserved.tools, ""), dict.fromkeys(reserved.commands, "")
    skills: dict[str, str] = {}
    agents: dict[str, str] = {}

    def claim(owners: dict[str, str], hook: Hook, kind: str, wanted: str, fallback: str) -> str:
        name = wanted
        if wanted in owners:
            name = fallback
            while name in owners:
                name = api_name(f"{name}_") if kind == "tool " else f"{name}_"
            owner = f'hook "{owners[wanted]}"' if owners[wanted] else "a built-in"
            outcome = f"It is reachable as {kind}{name}" if name else "The alias is left out"
            message = f'Hook "{hook.name}": {kind}{wanted} collides with {owner}. {outcome}. Rename it.'
            offers.collisions.append((hook.name, message))
        if name:
            owners[name] = hook.name
        return name

    for hook in hooks:
        for tool in hook.tools:
            named = NamedTool(api_name(tool.name), hook.name, tool)
            offers.tools.append(named._replace(name=claim(tools, hook, "tool ", named.name, named.qualified)))
        prefix = hook.name.strip("~./").replace("/", "-")
        for command in hook.commands:
            name = claim(commands, hook, "/", command.name, f"{prefix}:{command.name}")
            aliases = (
                claim(commands, hook, "/", alias, "") for alias in command.aliases if alias != command.name
            )
            offers.commands.append(NamedCommand(name, tuple(filter(None, aliases)), hook.name, command))
        for skill in hook.skills:
            name = claim(skills, hook, "skill ", skill.name, f"{prefix}:{skill.name}")
            offers.skills[name] = skill._replace(name=name)
        for agent in hook.agents:
            name = claim(agents, hook, "sub-agent ", agent.name, f"{prefix}:{agent.name}")
            offers.agents[name] = agent._replace(name=name)
    return offers
