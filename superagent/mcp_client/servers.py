"""The MCP servers of a session's active hooks."""

import asyncio
from collections.abc import Callable

from superagent.core.console import Note, activity
from superagent.core.errors import ConfigError
from superagent.core.host import Host
from superagent.core.tool import Tool
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import NamedCommand
from superagent.mcp_client.connection import Connection
from superagent.mcp_client.offers import server_command, server_tool

WAIT_SECONDS = 10


class McpServers:
    """Nothing runs before `start`. `on_change` is called when `tools` and `commands` have changed."""

    def __init__(self, hub: HookHub, host: Host, on_change: Callable[[], None]) -> None:
        self.tools: list[Tool] = []
        self.commands: list[NamedCommand] = []
        self._hub = hub
        self._host = host
        self._on_change = on_change
        self._connections: dict[tuple[object, ...], Connection] = {}
        self._waited_for: set[Connection] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._warnings: set[str] = set()

    def follow_hooks(self) -> None:
        """Keep a server for as long as its hook is active and unchanged."""
        previous = self._connections
        self._connections = {}
        names: set[str] = set()
        for hook, server in self._hub.offers.servers:
            if server.name in names:
                self._warn(f'MCP server "{server.name}" of {hook} is left out, as another has that name.')
                continue
            names.add(server.name)
            fingerprint = self._hub.states[hook].fingerprint
            key = (hook, server.name, fingerprint.digest if fingerprint else "", server.program.sandbox)
            if key in previous:
                self._connections[key] = previous.pop(key)
            else:
                self._connections[key] = Connection(hook, server, self._hub, self._host, self._take_catalogs)
        for connection in previous.values():
            task = asyncio.create_task(connection.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        if previous:
            self._take_catalogs()

    def start(self) -> None:
        for connection in self._connections.values():
            connection.start()

    async def wait(self) -> None:
        """Start the servers, and wait for them. One that is slow is waited for only once."""
        self.start()
        new = [each for each in self._connections.values() if each not in self._waited_for]
        if not new:
            return
        try:
            with activity(self._hub.console, "starting MCP servers"):
                async with asyncio.timeout(WAIT_SECONDS):
                    for connection in new:
                        await connection.settled.wait()
        except TimeoutError:
            for connection in new:
                if not connection.settled.is_set():
                    problem = f"has not answered in {WAIT_SECONDS} s. Its tools are left out until it does"
                    self._warn(connection.describe(problem))
        self._waited_for.update(new)

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(each.close() for each in self._connections.values()))

    def _take_catalogs(self) -> None:
        tools: dict[str, Tool] = {}
        self.commands = []
        for connection in self._connections.values():
            for listed in connection.catalog.tools:
                try:
                    tool = server_tool(self._hub, connection, listed)
                except ConfigError as error:
                    self._warn(f'MCP server "{connection.server.name}": {listed.name} is left out. {error}')
                else:
                    tools.setdefault(tool.name, tool)
            self.commands += [server_command(connection, each) for each in connection.catalog.prompts]
        self.tools = list(tools.values())
        self._on_change()

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self._hub.console.show(Note(text, "warning"))
