"""Serves the hooks' tools over MCP on stdio. Each call takes the same pipeline as the model's."""

import asyncio
import os
import sys
from concurrent.futures import Future
from threading import Thread
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from superagent import __version__
from superagent.core.errors import SuperagentError
from superagent.core.text import clean_json
from superagent.core.tool import Access, Tool
from superagent.export.agents.registry import SERVER
from superagent.export.outside import ExternalHost
from superagent.pipeline import CallResult
from superagent.runtime import Runtime


def make_server(runtime: Runtime) -> Server[Any]:
    hub, permissions = runtime.hooks, runtime.permissions
    host = ExternalHost(hub.system_one, f"mcp-{os.urandom(4).hex()}", permissions.mode.value)
    pipeline = runtime.make_pipeline(host)

    def refresh() -> None:
        runtime.refresh(user_present=False)
        pipeline.offer(runtime.hook_tools())

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        refresh()
        return types.ListToolsResult(
            tools=[_listed(tool) for tool in pipeline.tools if not permissions.hides(tool)]
        )

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            refresh()
            hub.require_loaded()
            args = clean_json(params.arguments or {})
            result = await pipeline.call(params.name, args, str(context.request_id), quiet=True)
        except SuperagentError as error:
            result = CallResult(str(error), is_error=True)
        texts = (result.text or "(no output)", result.context)
        return types.CallToolResult(
            content=[types.TextContent(text=text) for text in texts if text], is_error=result.is_error
        )

    return Server(SERVER, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


class _Requests(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would not end the server until a line came."""

    async def readline(self, size: int = -1) -> str:
        line: Future[str] = Future()
        line.set_running_or_notify_cancel()
        Thread(target=self._read, args=(line,), daemon=True).start()
        return await asyncio.wrap_future(line)

    def _read(self, line: Future[str]) -> None:
        try:
            line.set_result(self.wrapped.readline())
        except OSError:
            line.set_result("")


async def serve_tools(runtime: Runtime) -> None:
    server = make_server(runtime)
    requests = _Requests(os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8", errors="replace"))
    try:
        async with stdio_server(requests) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    finally:
        await runtime.close()


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(read_only_hint=tool.access is Access.READ),
    )
