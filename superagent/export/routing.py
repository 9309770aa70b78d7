"""Decides which project's hooks answer a payload, and which of several entries runs them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from superagent.core.environment import Environment
from superagent.core.project import Project, git_root, main_checkout, project_around
from superagent.core.text import JsonObject
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.agents.registry import find_agent
from superagent.export.turns import Turn

# An entry that names no project sets this to "global", or in a tracked file to "shared".
ENTRY_VARIABLE = "SUPERAGENT_ENTRY"
# For each agent, the others that run its entries in a project too. They name it in `also_runs`.
_GUESTS = {"claude": ("copilot",)}


class Route(NamedTuple):
    project: Project
    turn: Turn


def find_route(
    project: Project, entry_agent: ExternalAgent, agent: ExternalAgent, payload: JsonObject
) -> Route:
    """Return where a payload goes. `project` is the one that the entry named, or ran in."""
    kind = project.env.get(ENTRY_VARIABLE)
    if kind:
        project = _session_project(project, agent)
    entry = f"{entry_agent.name} {kind or project.root}"
    project = _working_project(project, payload["cwd"])
    return Route(project, Turn(project, agent, payload, entry))


def _session_project(project: Project, agent: ExternalAgent) -> Project:
    """Return the project where the agent's session began, wherever it has gone since."""
    # A hook may start another agent, whose entries must not inherit the variable.
    env = Environment({name: value for name, value in project.env.items() if name != ENTRY_VARIABLE})
    folder = Path(env.get(agent.session_folder_variable) or project.start)
    if not folder.is_absolute():
        folder = project.start
    return project_around(folder, env)


def sender(agent: ExternalAgent, payload: JsonObject) -> ExternalAgent:
    """Return the agent that really sent a payload through this agent's entry."""
    if "timestamp" in payload:  # This spares Claude Code's own calls the import.
        for name in _GUESTS.get(agent.name, ()):
            guest = find_agent(name)
            if guest.is_sender(payload):
                return guest
    return agent


def _working_project(project: Project, cwd: str) -> Project:
    """Return the worktree of the session's project that the agent works in. No other folder counts."""
    checkout = git_root(project.resolve(cwd))
    if checkout is None or checkout == project.root:
        return project
    if _repository_of(checkout) != _repository_of(project.root):
        return project
    return replace(project, root=checkout, start=checkout, session_root=project.root)


def _repository_of(checkout: Path) -> Path:
    return main_checkout(checkout) or checkout
