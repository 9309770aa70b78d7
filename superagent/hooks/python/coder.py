"""The `coder` that a Python hook is given: its way from its own thread to the agent."""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from superagent.core.environment import Environment
from superagent.core.host import Host
from superagent.core.project import Project
from superagent.core.secrets import inherited_variables

T = TypeVar("T")


class MainModel(NamedTuple):
    name: str


class Io:
    """Like `print()`, each of these becomes a message to the user."""

    def tool_output(self, *messages: object, **style: object) -> None:
        print(*messages)  # noqa: T201

    def tool_warning(self, message: object = "", **style: object) -> None:
        self.tool_output("warning:", message)

    def tool_error(self, message: object = "", **style: object) -> None:
        self.tool_output("error:", message)


class Coder:
    def __init__(self, host: Host, project: Project, caller: str, variables: dict[str, str]) -> None:
        self.host = host
        self.root = str(project.root)
        self.env = Environment(
            inherited_variables(project) | variables
        )  # With the hook's config and data folder.
        self.caller = caller  # The handler, as hook:name.
        self.main_model = MainModel(host.model_name)
        self.io = Io()
        self._host_loop = asyncio.get_running_loop()

    async def in_host(self, work: Coroutine[Any, Any, T]) -> T:
        """Run the work on the agent's event loop, and wait for its result on the hook's."""
        future = asyncio.run_coroutine_threadsafe(work, self._host_loop)
        return await asyncio.wrap_future(future)

    def start_in_host(self, work: Coroutine[Any, Any, object]) -> None:
        """Start the work on the agent's event loop, without waiting for it."""
        self._host_loop.call_soon_threadsafe(self.host.start_in_background, work)


current_coder: ContextVar[Coder] = ContextVar("current_coder")  # For the helpers that are not given one.
