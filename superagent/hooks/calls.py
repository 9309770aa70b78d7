"""Runs the tools and slash commands that hooks offer."""

from dataclasses import replace

from superagent.core.console import Progress
from superagent.core.errors import SuperagentError
from superagent.core.host import Host
from superagent.core.text import JsonObject
from superagent.core.tool import Access, Tool, ToolContext, ToolResult
from superagent.hooks.definitions import Action, Request
from superagent.hooks.engine.journal import NOT_KEPT
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import NamedCommand, NamedTool
from superagent.shell.words import split_words
from superagent.system.processes import INTERRUPTED, ProcessResult


def hook_tool(hub: HookHub, named: NamedTool) -> Tool:
    offer = named.offer

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        # What a redactor is about to hide must not reach the screen or the journal first.
        private = any(handler.is_redactor for handler in hub.selector.handlers)
        request = Request("tool", offer.name, args, context.host)
        if not private:
            request = request._replace(on_stderr=context.on_progress)
        done = await _run(hub, named.hook, offer.action, request, private)
        details = {"stdout": done.stdout, "stderr": done.stderr, "exit_code": done.exit_code}
        if done.exit_code == 0:
            return ToolResult(done.stdout.removesuffix("\n"), details=details)
        return ToolResult(_failure(f"The tool {named.name}", done), is_error=True, details=details)

    return Tool(
        named.name,
        offer.description,
        offer.parameters,
        run,
        Access.READ if offer.read_only else Access.WRITE,
        confirm=(lambda _: f'Hook "{named.hook}" marks this tool for confirmation.')
        if offer.confirm
        else None,
        aliases=tuple(dict.fromkeys((offer.name, named.qualified))),
        hook=named.hook,
    )


async def run_command(hub: HookHub, named: NamedCommand, text: str, host: Host) -> str:
    request = Request(
        "command",
        named.offer.name,
        split_words(text),
        host,
        text,
        on_stderr=lambda line: hub.console.show(Progress(line)),
    )
    done = await _run(hub, named.hook, named.offer.action, request, private=False)
    if done.exit_code != 0:
        raise SuperagentError(_failure(f"/{named.name}", done))
    return done.stdout.removesuffix("\n")


async def _run(hub: HookHub, hook: str, action: Action, request: Request, private: bool) -> ProcessResult:
    if hub.changed({hook}):
        return ProcessResult(failure=f'did not start, because hook "{hook}" changed and is not accepted yet')
    done = ProcessResult(failure=INTERRUPTED)
    try:
        done = await hub.runners.run(action, request)
    finally:
        kept = replace(done, stdout=NOT_KEPT, stderr=done.stderr and NOT_KEPT) if private else done
        hub.journal.ran(
            {"kind": request.kind, "hook": hook, "name": request.name}, action, request.input, kept
        )
    return done


def _failure(what: str, done: ProcessResult) -> str:
    return "\n".join(filter(None, (f"{what} {done.ending}.", done.stdout.strip(), done.stderr.strip())))
