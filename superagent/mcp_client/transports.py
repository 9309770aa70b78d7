"""The two ways to reach a server, as transports for the `mcp` package."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from superagent.mcp_client.launch import ServerError
from superagent.mcp_client.server_process import ServerProcess
from superagent.system.http import make_client

CONNECT_SECONDS = 10
_REFUSALS = (401, 403)

Streams = tuple[Any, Any]


@asynccontextmanager
async def stdio_transport(process: ServerProcess) -> AsyncIterator[Streams]:
    """The package's own stdio transport starts the process itself, out of reach of sandbox and watchdog."""
    from_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_server = anyio.create_memory_object_stream[SessionMessage]()
    pumps = [
        asyncio.create_task(_pass_on_output(process, from_server)),
        asyncio.create_task(_pass_on_input(process, to_server)),
    ]
    try:
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        for pump in pumps:
            pump.cancel()


async def _pass_on_output(
    process: ServerProcess, messages: MemoryObjectSendStream[SessionMessage | Exception]
) -> None:
    with messages, suppress(anyio.BrokenResourceError):
        async for line in process.lines():
            try:
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
            except ValueError:
                process.log(line)  # Many servers print a banner on stdout.
            else:
                await messages.send(SessionMessage(message))


async def _pass_on_input(process: ServerProcess, messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
    with messages:
        async for each in messages:
            process.send(each.message.model_dump_json(by_alias=True, exclude_unset=True))


@asynccontextmanager
async def http_transport(
    url: str, headers: Mapping[str, str], env: Mapping[str, str]
) -> AsyncIterator[Streams]:
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)  # Each call has a timeout of its own.
    async with make_client(url, env, timeout=timeout, headers=headers) as client:
        client.event_hooks["response"] = [_explain_refusal]
        async with streamable_http_client(url, http_client=client) as streams:
            yield streams


async def _explain_refusal(response: httpx2.Response) -> None:
    status = response.status_code
    if status in _REFUSALS and response.request.method == "POST":
        raise ServerError(f'refuses us (HTTP {status}). Check the token in its "headers"')
