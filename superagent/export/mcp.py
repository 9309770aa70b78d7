"""Serves the hooks' tools over MCP on stdio. Each call takes the same pipeline as the model's."""

import asyncio
import os
from concurrent.futures import Future
from threading import Thread
from typing import Any, TextIO

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from superagent import __version__
from superagent.core.errors import SuperagentError
from superagent.core.text import clean_json
from superagent.core.tool import Access, Tool
from superagent.export.agents.adapter import SERVER
from superagent.export.outside import ExternalHost
from superagent.pipeline import CallResult
from superagent.runtime import Runtime
from superagent.system.crash_log import report_crash


async def serve_tools(runtime: Runtime, requests: TextIO) -> None:
    """Answer the requests until their stream ends, then close the runtime."""
    server = make_server(runtime)
    try:
        async with stdio_server(_CancellableReader(requests)) as (read_stream, write_stream):
            await server.run(read_stream, write_stream, server.create_initialization_options())
    finally:
        await runtime.close()


def make_server(runtime: Runtime) -> Server[Any]:
    """Return a server that reads the hooks and the deny rules again for each request."""
    host = ExternalHost(
        runtime.hooks.system_one,
        session_id=f"mcp-{os.urandom(4).hex()}",
        permission_mode=runtime.permissions.mode.value,
    )
    pipeline = runtime.make_pipeline(host)

    def refresh() -> None:
        runtime.refresh(user_present=False)
        pipeline.offer(runtime.hook_tools())

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        try:
            refresh()
        except Exception as error:
            raise MCPError(types.INTERNAL_ERROR, _report_error(error, runtime)) from None
        tools = [_mcp_tool(tool) for tool in pipeline.tools if not runtime.permissions.hides(tool)]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            refresh()
            runtime.hooks.require_loaded()
            args = clean_json(params.arguments or {})
            result = await pipeline.call(params.name, args, str(context.request_id), quiet=True)
        except Exception as error:
            result = CallResult(_report_error(error, runtime), is_error=True)
        return _mcp_result(result)

    return Server(SERVER, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


def _report_error(error: Exception, runtime: Runtime) -> str:
    """Return the text for the client. Left to the SDK, an error would only print a traceback."""
    if isinstance(error, SuperagentError):
        return str(error)
    report_crash(error, runtime.project, runtime.console)
    return f"Superagent failed: {type(error).__name__}: {error}"


def _mcp_tool(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(read_only_hint=tool.access is Access.READ),
    )


def _mcp_result(result: CallResult) -> types.CallToolResult:
    texts = [result.text or "(no output)"]
    if result.context:
        texts.append(result.context)
    return types.CallToolResult(
        content=[types.TextContent(text=text) for text in texts], is_error=result.is_error
    )


class _CancellableReader(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would not end the server until a line came."""

    async def readline(self, size: int = -1) -> str:
        line: Future[str] = Future()
        line.set_running_or_notify_cancel()
        Thread(target=self._read_into, args=(line,), daemon=True).start()
        return await asyncio.wrap_future(line)

    def _read_into(self, line: Future[str]) -> None:
        try:
            line.set_result(self.wrapped.readline())
        except OSError:
            line.set_result("")
