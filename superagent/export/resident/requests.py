"""What a client asks of the host, whichever way it came, and what it gets back."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.core.project import HOOKS_FOLDER, Project, project_around, project_at
from superagent.export.agents.adapter import ExternalAgent
from superagent.export.agents.registry import find_agent
from superagent.export.fire.limits import time_limit


class Header(NamedTuple):
    """All that a client says about itself."""

    client: str  # The path of its client.sh, which tells its installation.
    command: Sequence[str]  # What answers cold.
    cwd: str
    env: Mapping[str, str]


class Request(NamedTuple):
    """A header that the host has understood."""

    header: Header
    project: Project
    agent: ExternalAgent
    seconds: int


class Answer(NamedTuple):
    """What `ih fire` would exit with and print. The field names are those of the socket's protocol."""

    code: int
    stdout: str = ""
    stderr: str = ""


class Client(Protocol):
    """The host's end of one client's connection."""

    async def accept(self) -> bytes:
        """Tell the client that it may no longer run cold, and return its payload."""

    def keep_alive(self) -> None:
        """Raise ConnectionError if the client is gone."""

    async def send(self, answer: Answer) -> None: ...


class Service(Protocol):
    """The host, as its listeners see it."""

    async def serve(self, header: Header, client: Client) -> None:
        """Answer the client, or return without accepting it, so that it runs cold."""

    def track(self, task: asyncio.Task[None]) -> None:
        """Keep the host running until this task has ended."""


def failure(problem: str, code: int = ConfigError.exit_code) -> Answer:
    return Answer(code, stderr=f"{problem.rstrip()}\n")


def understand(header: Header) -> Request | None:
    """Return None for anything unusual or wrong. The cold run then handles it, or says what is wrong."""
    env = Environment(header.env)
    try:
        match header.command:
            case [*program, "--cwd", folder, "ih", "fire", "--agent", agent_name]:
                project = _project_at(Path(folder), env)
            case [*program, "ih", "fire", "--agent", agent_name]:
                project = _project_around(Path(header.cwd), env)
            case _:
                return None
        has_flags = any(word.startswith("--") for word in program)
        if project is None or has_flags:
            return None
        return Request(header, project, find_agent(agent_name), time_limit(env))
    except (ConfigError, OSError, ValueError):
        return None


def _project_at(root: Path, env: Environment) -> Project | None:
    if not root.is_absolute() or not root.is_dir():
        return None
    return project_at(root, env)


def _project_around(start: Path, env: Environment) -> Project | None:
    # Inside a hook's folder, which may be a symlink, the project depends on how the path is spelled.
    if not start.is_absolute() or HOOKS_FOLDER in start.parts:
        return None
    return project_around(start.resolve(strict=True), env)
