"""What we ask of a server, in our own types. This and `transports` are all that import the `mcp` package."""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from mcp import Client, types

from superagent import __version__
from superagent.core.errors import SuperagentError
from superagent.core.images import image_from_bytes
from superagent.core.messages import Image
from superagent.core.text import JsonObject, compact_json, join_lines, join_paragraphs
from superagent.core.tool import ToolResult
from superagent.mcp_client.catalog import ServerCatalog, ServerPrompt, ServerTool
from superagent.mcp_client.launch import ServerError
from superagent.mcp_client.transports import Streams

MAX_LISTED = 1_000

# The package logs tracebacks, which would land in the middle of the screen. We report each failure ourselves.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Session:
    def __init__(self, client: Client, list_changed: asyncio.Event) -> None:
        self.list_changed = list_changed
        self._client = client

    async def read_catalog(self) -> ServerCatalog:
        client = self._client
        tools = []
        if client.server_capabilities.tools:
            for tool in await _all_pages(client.list_tools, "tools"):
                tools.append(ServerTool(tool.name, tool.description or "", tool.input_schema))
        prompts = []
        if client.server_capabilities.prompts:
            for prompt in await _all_pages(client.list_prompts, "prompts"):
                arguments = {each.name: bool(each.required) for each in prompt.arguments or ()}
                prompts.append(ServerPrompt(prompt.name, prompt.description or "", arguments))
        return ServerCatalog(tuple(tools), tuple(prompts))

    async def call_tool(self, name: str, args: JsonObject) -> ToolResult:
        result = await self._client.call_tool(name, args)
        images: list[Image] = []
        text = join_lines(*(_as_text(block, images) for block in result.content))
        if not text and result.structured_content is not None:
            text = compact_json(result.structured_content)
        return ToolResult(text, is_error=bool(result.is_error), images=tuple(images))

    async def get_prompt(self, name: str, arguments: Mapping[str, str]) -> ToolResult:
        result = await self._client.get_prompt(name, dict(arguments))
        return ToolResult(join_paragraphs(*(_as_text(each.content, []) for each in result.messages)))


@asynccontextmanager
async def open_session(transport: AbstractAsyncContextManager[Streams]) -> AsyncIterator[Session]:
    list_changed = asyncio.Event()

    async def on_message(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification | types.PromptListChangedNotification):
            list_changed.set()

    info = types.Implementation(name="superagent", version=__version__)
    async with Client(transport, client_info=info, message_handler=on_message, cache=None) as client:
        yield Session(client, list_changed)


async def _all_pages(read_page: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
    items: list[Any] = []
    cursor = None
    for _ in range(MAX_LISTED):
        page = await read_page(cursor=cursor)
        items += getattr(page, kind)
        cursor = page.next_cursor
        if len(items) > MAX_LISTED:
            break
        if not cursor:
            return items
    raise ServerError(f"lists more than the limit of {MAX_LISTED:,} {kind}")


def _as_text(block: object, images: list[Image]) -> str:
    """Return the block's text, or a line in its place. An image is added to `images`."""
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent():
            return _take_image(block.data, images)
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.EmbeddedResource():
            return f"[Binary resource, left out: {block.resource.uri}]"
        case types.ResourceLink():
            return f"[Resource {block.name}: {block.uri}]"
    return f"[Content of type {getattr(block, 'type', 'unknown')}, left out]"


def _take_image(data: str, images: list[Image]) -> str:
    try:
        image = image_from_bytes(base64.b64decode(data), "This")
    except (ValueError, SuperagentError) as error:
        return f"[An image, left out: {error}]"
    if image is None:
        return "[An image, left out: it is no PNG, JPEG, GIF or WebP]"
    images.append(image)
    return "[An image]"
