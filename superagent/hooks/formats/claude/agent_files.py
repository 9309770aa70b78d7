"""Reads Claude Code's agents: Markdown files whose body is the system prompt."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import as_text, clean, one_line, strings_in
from superagent.documents import read_text, split_front_matter
from superagent.hooks.definitions import AgentDefinition, Hook
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.environment import ClaudeEnv
from superagent.hooks.formats.claude.front_matter_hooks import agent_handlers
from superagent.hooks.formats.claude.tool_names import native_name
from superagent.hooks.skills import MAX_DESCRIPTION

_USED_KEYS = ("name", "description", "model", "tools", "disallowedTools", "skills", "maxTurns", "hooks")
# A name, and perhaps a pattern that narrows it, as in `Bash(git log *)`.
_TOOL = lazy_regex(r"([\w*:./-]+)(?:\([^)]*\))?")


def add_agents(roots: Iterable[Path], claude_env: ClaudeEnv, hook: Hook) -> Hook:
    """Return the hook with the agents in these files and folders. One that cannot be read is a warning."""
    agents = []
    warnings: list[str] = []
    configs = []
    watched = list(roots)
    for path in agent_files(list(watched)):
        watched += [path, path.parent]
        try:
            agent = _read_agent(path, claude_env, warnings)
        except ConfigError as error:
            warnings.append(f"Agent not loaded: {error}")
            continue
        if agent:
            agents.append(agent)
        if agent and agent.handlers:
            configs.append(path)
    return replace(
        hook,
        agents=(*hook.agents, *agents),
        warnings=(*hook.warnings, *warnings),
        configs=(*hook.configs, *configs),
        watched=tuple(dict.fromkeys((*hook.watched, *watched))),
    )


def agent_files(roots: Iterable[Path]) -> list[Path]:
    paths = []
    for root in roots:
        if os.path.isdir(root):
            paths += sorted(root.rglob("[!.]*.md"))
        elif os.path.lexists(root):
            paths.append(root)
    return list(dict.fromkeys(paths))


def _read_agent(path: Path, claude_env: ClaudeEnv, warnings: list[str]) -> AgentDefinition | None:
    values, body = split_front_matter(clean(read_text(path)), path, _USED_KEYS)
    if not values and path.name.lower() == "readme.md":
        return None
    front_matter = Fields(values, path, warnings=warnings)
    tools = None
    if "tools" in front_matter:
        tools = _tool_names(values.get("tools"))
    if tools and "*" in tools:
        tools = None
    name = as_text(values.get("name")) or path.name.partition(".")[0]
    return AgentDefinition(
        name="-".join(name.split()),
        description=one_line(as_text(values.get("description")) or body, MAX_DESCRIPTION),
        prompt=claude_env.expand_paths(body.strip()),
        model=as_text(values.get("model")).strip(),
        tools=tools,
        handlers=agent_handlers(front_matter, claude_env),
        denied_tools=_tool_names(values.get("disallowedTools")),
        skills=_names(values.get("skills")),
        max_steps=int(front_matter.number("maxTurns", 0)),
        is_foreign=True,
    )


def _names(value: object) -> tuple[str, ...]:
    """Read a list, or one string of names with commas or spaces between."""
    return tuple(_TOOL.findall(" ".join(strings_in(value))))


def _tool_names(value: object) -> tuple[str, ...]:
    return tuple(native_name(name) for name in _names(value))
