"""Passes what hooks say through the redactors, as if it were a tool's result."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from superagent.hooks.definitions import Handler
from superagent.hooks.engine.journal import NOT_KEPT, hide_output
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import TOOL_EVENTS, Event
from superagent.hooks.events import EventContext, Reply

Ask = Callable[[Handler, EventContext], Awaitable[HandlerResult]]

# A redactor was written for tools, and may look up these arguments without a check.
_STAND_IN_ARGS = {"command": "", "path": ""}
_STAND_IN_TOOL = "bash"


class Redaction:
    """Redacts the texts that hooks give on one occasion, which `context` describes."""

    def __init__(
        self,
        selector: Selector,
        context: EventContext,
        *,
        ask: Ask,
        record: Callable[[HandlerResult], None],
    ) -> None:
        self._selector = selector
        self._context = context
        self._ask = ask
        self._record = record
        self._redacted = {"": ""}

    async def of_result(self, result: HandlerResult) -> HandlerResult:
        """Return a handler's result with its texts redacted. Its decision stays as it is."""
        if not self._selector.redactors:
            return result
        original = result.reply
        if result.handler.is_redactor:
            original = original.without_output()
        reply = original._replace(
            reason=await self.of_text(original.reason),
            context=await self.of_text(original.context),
            message=await self.of_text(original.message),
            failure_detail=await self.of_text(original.failure_detail),
            warning=await self.of_text(original.warning),
        )
        if reply == original:
            return result
        return result._replace(reply=reply, run=hide_output(result.run))

    async def of_text(self, text: str) -> str:
        if text not in self._redacted:
            self._redacted[text] = await self._run_redactors(text)
        return self._redacted[text]

    async def _run_redactors(self, text: str) -> str:
        runs = []
        try:
            for redactor in self._selector.redactors:
                context = self._as_tool_result(redactor, text)
                if not await self._selector.matching([redactor], context):
                    continue
                result = await self._ask(redactor, context)
                runs.append(result)
                if result.withholds:
                    return f'[Withheld, as the redactor of hook "{redactor.hook}" did not pass this text.]'
                if result.reply.rewrite is not None:
                    text = result.reply.rewrite
            return text
        finally:
            for result in runs:
                self._record(_without_text(result))

    def _as_tool_result(self, redactor: Handler, text: str) -> EventContext:
        """A hook can repeat any tool's output, so a redactor gets the text as from a tool that it wants."""
        context = self._context
        wanted = [name for predicate in redactor.matches if predicate.by_name for name in predicate.names]
        is_about_tool = context.event in TOOL_EVENTS
        if is_about_tool and (not wanted or set(wanted) & set(context.names)):
            call = {"toolName": context.fields["toolName"], "args": context.fields["args"]}
        else:
            call = {"toolName": wanted[0] if wanted else _STAND_IN_TOOL, "args": _STAND_IN_ARGS}
        fields = call | {"result": text, "isError": False, "hookText": context.event.value}
        return replace(context, event=Event.POST_TOOL, fields=fields, names=(call["toolName"],), details={})


def _without_text(result: HandlerResult) -> HandlerResult:
    """Keep only what tells that a redactor ran, and how that went."""
    reply = result.reply
    return HandlerResult(
        handler=result.handler,
        context=replace(result.context, fields=result.context.fields | {"result": NOT_KEPT}),
        run=hide_output(result.run),
        reply=Reply(decision=reply.decision, failure=reply.failure),
    )
