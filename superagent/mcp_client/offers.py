"""Makes a server's tools and prompts into our tools and slash commands."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from superagent.core.text import JsonObject, clean, clean_json, one_line
from superagent.core.tool import Access, Tool, ToolContext, ToolResult
from superagent.documents.schemas import repair_schema
from superagent.hooks.calls import run_action
from superagent.hooks.definitions import HookCommand, Request
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import NamedCommand, api_name
from superagent.mcp_client.catalog import ServerPrompt, ServerTool
from superagent.mcp_client.connection import Connection
from superagent.system.processes import ProcessResult

MAX_DESCRIPTION = 2_048


@dataclass
class _ServerAction:
    """Runs as a hook's action does, so that it is checked and journalled like one."""

    connection: Connection
    send: Callable[[Request], Awaitable[ToolResult]]
    last_result: ToolResult | None = None

    def __str__(self) -> str:
        return f"MCP server {self.connection.server.name}"

    async def run(self, request: Request) -> ProcessResult:
        self.last_result = await self.send(request)
        return ProcessResult(exit_code=int(self.last_result.is_error), stdout=self.last_result.text)


def full_name(connection: Connection, name: str) -> str:
    return f"mcp__{connection.server.name}__{name}"


def server_tool(hub: HookHub, connection: Connection, listed: ServerTool) -> Tool:
    """Raises ConfigError for a schema that cannot be used."""
    name = full_name(connection, listed.name)
    parameters, _ = repair_schema(clean_json(listed.parameters))

    async def send(request: Request) -> ToolResult:
        return await connection.ask(lambda session: session.call_tool(listed.name, request.input))

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        action = _ServerAction(connection, send)
        request = Request(kind="tool", name=name, input=args, host=context.host)
        ran = await run_action(hub, connection.hook, action, request, private=bool(hub.selector.redactors))
        if action.last_result is None:
            return ToolResult(f"The tool {name} {ran.ending}.", is_error=True)
        return replace(action.last_result, text=ran.stdout)

    return Tool(
        name=api_name(name),
        description=clean(listed.description[:MAX_DESCRIPTION]),
        parameters=parameters,
        run=run,
        access=Access.EXECUTE,  # A server's own word that a tool only reads proves nothing.
        aliases=(name,),
        hook=connection.hook,
    )


def server_command(connection: Connection, prompt: ServerPrompt) -> NamedCommand:
    name = "-".join(full_name(connection, prompt.name).replace("/", " ").split())
    usage = " ".join(
        key.upper() if required else f"[{key.upper()}]" for key, required in prompt.arguments.items()
    )

    async def send(request: Request) -> ToolResult:
        arguments = _by_position(list(prompt.arguments), request.input)
        if any(required and key not in arguments for key, required in prompt.arguments.items()):
            return ToolResult(f"Give its arguments: /{name} {usage}", is_error=True)
        return await connection.ask(lambda session: session.get_prompt(prompt.name, arguments))

    description = f"{one_line(prompt.description)} {usage}".strip()
    command = HookCommand(name, clean(description), _ServerAction(connection, send), prompt=True)
    return NamedCommand(name, aliases=(), hook=connection.hook, offer=command)


def _by_position(names: Sequence[str], words: Sequence[str]) -> dict[str, str]:
    """Give each argument one word, and the last one all that remain."""
    arguments = dict(zip(names, words, strict=False))
    if names and len(words) > len(names):
        arguments[names[-1]] = " ".join(words[len(names) - 1 :])
    return arguments
