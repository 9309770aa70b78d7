"""One server's life: it is started, listed, called, and reported when it fails."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

from superagent.core.console import Note
from superagent.core.host import Host
from superagent.core.secrets import known_secrets
from superagent.core.text import join_lines, one_line
from superagent.core.tool import ToolResult
from superagent.hooks.definitions import McpServer
from superagent.hooks.hub import HookHub
from superagent.mcp_client.catalog import ServerCatalog
from superagent.mcp_client.launch import ServerError, expand, server_variables, start_server
from superagent.mcp_client.server_process import ServerProcess

if TYPE_CHECKING:
    from superagent.mcp_client.session import Session

START_SECONDS = 120  # `npx` and `uvx` may first have to download the server.
_EXIT_NOTICE_SECONDS = 0.2


class Connection:
    """`on_listed` is called each time that `catalog` has been read."""

    def __init__(
        self, hook: str, server: McpServer, hub: HookHub, host: Host, on_listed: Callable[[], None]
    ) -> None:
        self.hook = hook
        self.server = server
        self.catalog = ServerCatalog()  # It stays after a failure, so that the model's tools do not change.
        self.failure = ""
        self.settled = asyncio.Event()  # It is ready, or has failed.
        self._hub = hub
        self._host = host
        self._on_listed = on_listed
        self._session: Session | None = None
        self._process: ServerProcess | None = None
        self._task: asyncio.Task[None] | None = None
        self._has_answered = False

    def start(self) -> None:
        """Start it in the background, unless that has been done."""
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        if self._process:
            await self._process.stop()

    def describe(self, problem: str) -> str:
        """Return a message about the server, with the end of its stderr."""
        log = ""
        # Its log may quote a result that a redactor hid.
        if self._process and not (self._has_answered and self._hub.selector.redactors):
            log = self._process.recent_log
        headline = f'MCP server "{self.server.name}" of {self.hook} {problem.removesuffix(".")}.'
        return known_secrets(self._hub.project).mask(join_lines(headline, log))

    async def ask(self, request: Callable[["Session"], Awaitable[ToolResult]]) -> ToolResult:
        """Send one request. A server that has died gets another start. Every failure is in the result."""
        if self.failure or (self._process and self._process.ending):
            await self._restart()
        await self.settled.wait()
        if self._session is None or self._task is None:
            return ToolResult(self.describe(self.failure), is_error=True)
        self._has_answered = True
        timeout = self.server.program.timeout
        try:
            async with asyncio.timeout(timeout):
                return await request(self._session)
        except TimeoutError:
            problem = f"did not answer in {timeout:g} s"
        except Exception as error:
            problem = await self._why(error)
        return ToolResult(self.describe(problem), is_error=True)

    async def _restart(self) -> None:
        await self.close()
        self.failure = ""
        self.settled.clear()
        self._process = None
        self._task = None
        self.start()

    async def _run(self) -> None:
        try:
            async with asyncio.timeout(START_SECONDS) as deadline:
                await self._serve(on_ready=lambda: deadline.reschedule(None))
        except TimeoutError:
            self._fail(f"did not start in {START_SECONDS} s")
        except Exception as error:
            self._fail(await self._why(error))
        finally:
            self._session = None
            self.settled.set()
        if self._process:
            await self._process.stop()

    async def _serve(self, on_ready: Callable[[], None]) -> None:
        """Keep the session open. It only ends by raising."""
        server = self.server
        project = self._hub.project
        if self._hub.changed({self.hook}):
            raise ServerError("did not start, as its files changed and the change is not accepted yet")
        variables = server_variables(server, self._host, project)
        if not server.url:
            self._process = ServerProcess(
                start_server(server, variables, project, self._hub.runners.launcher)
            )
            await self._process.connect()

        # The import takes most of a second, in which the prompt must respond and the server can start.
        await asyncio.to_thread(import_module, "superagent.mcp_client.session")
        from superagent.mcp_client.session import open_session
        from superagent.mcp_client.transports import http_transport, stdio_transport

        if self._process:
            transport = stdio_transport(self._process)
        else:
            headers = {name: expand(value, variables) for name, value in server.headers.items()}
            transport = http_transport(expand(server.url, variables), headers, project.env)
        async with open_session(transport) as session:
            if self._process:
                self._process.exited.add_done_callback(lambda _: session.list_changed.set())
            while not (self._process and self._process.ending):
                session.list_changed.clear()
                self.catalog = await session.read_catalog()
                self._session = session
                on_ready()
                self._on_listed()
                self.settled.set()
                await session.list_changed.wait()
        raise ServerError("ended")

    async def _why(self, error: BaseException) -> str:
        if self._process:
            await asyncio.wait([self._process.exited], timeout=_EXIT_NOTICE_SECONDS)
            if self._process.ending:
                return self._process.ending
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ServerError):
            return str(error)
        return f"failed: {one_line(str(error), 500) or type(error).__name__}"

    def _fail(self, problem: str) -> None:
        self.failure = problem
        self._hub.console.show(Note(self.describe(problem), "warning"))
