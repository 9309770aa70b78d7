"""Runs the tools and slash commands that hooks offer."""

from dataclasses import replace

from superagent.core.console import Progress
from superagent.core.errors import SuperagentError
from superagent.core.host import Host
from superagent.core.text import JsonObject, join_lines
from superagent.core.tool import Access, Tool, ToolContext, ToolResult
from superagent.hooks.definitions import Action, Request
from superagent.hooks.engine.engine import Engine
from superagent.hooks.engine.journal import NOT_KEPT, hide_output
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.hub import HookHub
from superagent.hooks.naming import NamedCommand, NamedTool
from superagent.shell.words import split_words
from superagent.system.processes import INTERRUPTED, ProcessResult


def hook_tool(hub: HookHub, named: NamedTool) -> Tool:
    """Make a hook's tool into one that the pipeline can call."""
    offer = named.offer

    async def run(args: JsonObject, context: ToolContext) -> ToolResult:
        # What a redactor is about to hide must not reach the screen or the journal first.
        private = bool(hub.selector.redactors)
        request = Request(kind="tool", name=offer.name, input=args, host=context.host)
        if not private:
            request = request._replace(on_stderr=context.on_progress)
        result = await run_action(hub, named.hook, offer.action, request, private=private)
        details = {"stdout": result.stdout, "stderr": result.stderr, "exit_code": result.exit_code}
        if result.exit_code != 0:
            message = _failure_message(f"The tool {named.name}", result)
            return ToolResult(message, is_error=True, details=details)
        return ToolResult(result.stdout.removesuffix("\n"), details=details)

    def confirm(_args: JsonObject) -> str:
        return f'Hook "{named.hook}" marks this tool for confirmation.'

    return Tool(
        name=named.name,
        description=offer.description,
        parameters=offer.parameters,
        run=run,
        access=Access.READ if offer.read_only else Access.WRITE,
        confirm=confirm if offer.confirm else None,
        aliases=tuple(dict.fromkeys((offer.name, named.qualified))),
        hook=named.hook,
    )


async def run_command(hub: HookHub, named: NamedCommand, text: str, host: Host) -> str:
    """Run a hook's slash command, and return its output. Raises SuperagentError when it fails."""
    # Output that goes to the model is redacted first, so until then it stays off the screen.
    private = named.offer.prompt and bool(hub.selector.redactors)
    request = Request(kind="command", name=named.offer.name, input=split_words(text), host=host, text=text)
    if not private:
        request = request._replace(on_stderr=lambda line: hub.console.show(Progress(line)))
    result = await run_action(hub, named.hook, named.offer.action, request, private=private)
    if private:
        result = await _redacted(hub, result, host)
    if result.exit_code != 0:
        raise SuperagentError(_failure_message(f"/{named.name}", result))
    return result.stdout.removesuffix("\n")


async def _redacted(hub: HookHub, result: ProcessResult, host: Host) -> ProcessResult:
    engine = Engine(hub.runners, hub.journal, hub.console, hub.changed)
    redaction = engine.redaction(hub.selector, EventContext(Event.USER_PROMPT, {}, hub.project, host))
    stdout = await redaction.of_text(result.stdout)
    if result.exit_code == 0:
        return replace(result, stdout=stdout, stderr="")
    return replace(result, stdout=stdout, stderr=await redaction.of_text(result.stderr))


async def run_action(
    hub: HookHub, hook: str, action: Action, request: Request, *, private: bool
) -> ProcessResult:
    """Run it unless its hook has changed, and journal the run. A `private` run's output is not kept."""
    if hub.changed({hook}):
        return ProcessResult(failure=f'did not start, because hook "{hook}" changed and is not accepted yet')
    result = ProcessResult(failure=INTERRUPTED)  # The journal gets this if the run is cancelled.
    try:
        result = await hub.runners.run(action, request)
    finally:
        journalled = result
        if private:
            journalled = replace(hide_output(result), stdout=NOT_KEPT)
        about = {"kind": request.kind, "hook": hook, "name": request.name}
        hub.journal.ran(about, action, request.input, journalled)
    return result


def _failure_message(subject: str, result: ProcessResult) -> str:
    return join_lines(f"{subject} {result.ending}.", result.stdout.strip(), result.stderr.strip())
