"""Serves the hooks' tools over MCP on stdio. Each call takes the same pipeline as the model's."""

import asyncio
import os
from collections.abc import Awaitable, Callable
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
from superagent.export.client_questions import AskingCall
from superagent.export.outside import ExternalHost
from superagent.pipeline import CallResult
from superagent.runtime import Runtime
from superagent.system.crash_log import report_crash

_NO_FIELDS = {"type": "object", "properties": {}}  # The user only accepts or declines.
_QUESTION_KEY = "approval"
_MAX_WAITING = 100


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

    questions = _Questions()

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        async def run() -> CallResult:
            args = clean_json(params.arguments or {})
            return await pipeline.call(params.name, args, str(context.request_id), quiet=True)

        try:
            refresh()
            runtime.hooks.require_loaded()
            result = await questions.run(context, params, run)
        except Exception as error:
            result = CallResult(_report_error(error, runtime), is_error=True)
        if isinstance(result, CallResult):
            return _mcp_result(result)
        return result

    return Server(SERVER, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


class _Questions:
    """Has the client ask its user about a call, if it can. MCP calls that elicitation."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[AskingCall, types.CallToolRequestParams]] = {}

    async def run(
        self,
        context: ServerRequestContext[Any],
        params: types.CallToolRequestParams,
        work: Callable[[], Awaitable[CallResult]],
    ) -> CallResult | types.InputRequiredResult:
        if params.request_state:
            return await self._resume(params)
        capabilities = context.session.client_capabilities
        if capabilities is None or capabilities.elicitation is None:
            return await work()
        call = AskingCall(work)
        try:
            question = await call.question()
            if question is None:
                return await call.result(approved=False)
            if not context.session.can_send_request:
                return self._suspend(call, params, question)
            answer = await context.session.elicit_form(question, _NO_FIELDS, context.request_id)
            return await call.result(approved=answer.action == "accept")
        except BaseException:
            call.cancel()
            raise

    def _suspend(
        self, call: AskingCall, params: types.CallToolRequestParams, question: str
    ) -> types.InputRequiredResult:
        """Since 2026 a server cannot send a request. The client repeats its own, with the answer."""
        if len(self._waiting) >= _MAX_WAITING:
            oldest, _ = self._waiting.pop(next(iter(self._waiting)))
            oldest.cancel()
        state = os.urandom(16).hex()
        self._waiting[state] = (call, params)
        form = types.ElicitRequestFormParams(message=question, requested_schema=_NO_FIELDS)
        request = types.ElicitRequest(params=form)
        return types.InputRequiredResult(input_requests={_QUESTION_KEY: request}, request_state=state)

    async def _resume(self, params: types.CallToolRequestParams) -> CallResult:
        waiting = self._waiting.pop(params.request_state or "", None)
        if waiting is None:
            raise SuperagentError("The question about this call has expired. Make the call again.")
        call, first = waiting
        answer = (params.input_responses or {}).get(_QUESTION_KEY)
        is_same_call = (params.name, params.arguments) == (first.name, first.arguments)
        accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
        return await call.result(approved=is_same_call and accepted)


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
