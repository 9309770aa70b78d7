"""Finds the other agents by name."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from superagent.core.errors import ConfigError, did_you_mean

if TYPE_CHECKING:
    from superagent.export.agents.adapter import ExternalAgent

# Each names a module beside this one that defines `AGENT`. `ih fire` imports only the one that it needs.
AGENT_NAMES = (
    "claude",
    "codex",
    "gemini",
    "copilot",
    "opencode",
    "pi",
)


def find_agent(name: str) -> ExternalAgent:
    """Return the agent of this name, in any case."""
    module_name = name.strip().lower()
    if module_name not in AGENT_NAMES:
        advice = did_you_mean(name, AGENT_NAMES) or f" The agents are {', '.join(AGENT_NAMES)}."
        raise ConfigError(f'There is no agent "{name}".{advice}')
    agent: ExternalAgent = import_module(f"superagent.export.agents.{module_name}").AGENT
    return agent


def find_agents(names: Iterable[str]) -> list[ExternalAgent]:
    """Return each named agent once. One string may hold several names, joined by commas."""
    agents: list[ExternalAgent] = []
    for name in ",".join(names).split(","):
        if not name.strip():
            continue
        agent = find_agent(name)
        if agent not in agents:
            agents.append(agent)
    if not agents:
        raise ConfigError(f"Name at least one agent: --agents {','.join(AGENT_NAMES)}")
    return agents


def list_agent_names(conjunction: str) -> str:
    """List the names for a help text, with "and" or "or" before the last."""
    return f"{', '.join(AGENT_NAMES[:-1])} {conjunction} {AGENT_NAMES[-1]}"
