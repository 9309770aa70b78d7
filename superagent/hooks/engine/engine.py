"""Runs the handlers of one event in their fixed order. It knows no format."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from superagent.core.console import Console, Note, activity
from superagent.core.text import JsonObject, join_lines
from superagent.hooks.definitions import Handler
from superagent.hooks.engine.journal import NOT_KEPT, Journal, hide_output
from superagent.hooks.engine.redaction import Redaction
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import WITHHELD, HandlerResult, labelled_context, merge, notes
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.events import EventContext, Reply, Verdict
from superagent.hooks.runners import Runners
from superagent.hooks.runners.process import awaits_verdict
from superagent.system.background import Background
from superagent.system.crash_log import report_crash
from superagent.system.processes import INTERRUPTED, ProcessResult

ArgsValidator = Callable[[JsonObject], str]  # Why rewritten arguments may not run; empty when they may.
ChangeCheck = Callable[[set[str]], set[str]]  # Which of these hooks changed, and may not run any more.

# Each running process takes four file descriptors, and macOS allows 256 by default.
MAX_RUNNING_ASYNC = 32
MAX_WAITING_ASYNC = 1_000

_INTERRUPTED = Reply(failure=f"it {INTERRUPTED}", interrupted=True)
_LEFT_OPEN = (
    "It exited without a reply, but something that it started keeps its stdout open, "
    "so a late reply is lost. Start background commands with >/dev/null."
)
_UNTRUSTED = Reply(failure="its files changed, and the change is not accepted yet")
_NO_ROOM = Reply(failure=f"it was dropped, as {MAX_WAITING_ASYNC:,} async handlers are waiting already")


class Engine:
    def __init__(
        self, runners: Runners, journal: Journal, console: Console, changed: ChangeCheck | None = None
    ) -> None:
        self.runners = runners
        self.journal = journal
        self.console = console
        self.defer: Callable[[Handler, EventContext], None] | None = None  # If set, it takes async handlers.
        self._background = Background(console, "async handler")
        self.changed = changed
        self._async_slots = asyncio.Semaphore(MAX_RUNNING_ASYNC)
        self._unfinished_async = 0
        self._told_of_limit = False

    async def fire(
        self,
        selector: Selector,
        context: EventContext,
        validate_args: ArgsValidator | None = None,
        untrusted: Collection[str] = (),
    ) -> Verdict:
        """Run an event's handlers. Those of the hooks in `untrusted` fail without being run."""
        selector.journal_misses(context)
        if not selector.candidates(context):
            return Verdict(context.fields)
        firing = _Firing(self, selector, context, validate_args, untrusted)
        try:
            return await firing.run()
        finally:
            firing.record()

    async def ask(self, handler: Handler, context: EventContext) -> HandlerResult:
        """Run one handler. Its result is neither shown nor journalled."""
        if handler.is_async:
            return await self._ask_in_turn(handler, context)
        return await self._ask_now(handler, context)

    def redaction(
        self, selector: Selector, context: EventContext, untrusted: Collection[str] = ()
    ) -> Redaction:
        """Return what redacts the texts that hooks give on this occasion."""

        async def ask(redactor: Handler, as_result: EventContext) -> HandlerResult:
            if redactor.hook in untrusted or self._has_changed(redactor):
                return _failed(redactor, as_result, _UNTRUSTED)
            return await self._ask_now(redactor, as_result)

        return Redaction(selector, context, ask=ask, record=self.record)

    def _has_changed(self, handler: Handler) -> bool:
        return self.changed is not None and bool(self.changed({handler.hook}))

    async def _ask_in_turn(self, handler: Handler, context: EventContext) -> HandlerResult:
        """Run an async handler once fewer than the limit are running."""
        if self._unfinished_async >= MAX_RUNNING_ASYNC + MAX_WAITING_ASYNC:
            return _failed(handler, context, _NO_ROOM)
        if self._unfinished_async == MAX_RUNNING_ASYNC and not self._told_of_limit:
            self._told_of_limit = True
            self.console.show(Note(f"{MAX_RUNNING_ASYNC} async handlers are running. More wait their turn."))
        has_to_wait = self._async_slots.locked()
        self._unfinished_async += 1
        try:
            async with self._async_slots:
                if has_to_wait and self._has_changed(handler):
                    return _failed(handler, context, _UNTRUSTED)
                return await self._ask_now(handler, context)
        finally:
            self._unfinished_async -= 1

    async def _ask_now(self, handler: Handler, context: EventContext) -> HandlerResult:
        try:
            request = handler.dialect.request(handler, context)
            run = await self.runners.run(handler.action, request)
            reply = handler.dialect.reply(handler, context, run)
        except Exception as error:  # A bug of our own must close the gate too.
            report_crash(error, context.project, self.console)
            return _failed(handler, context, Reply(failure=type(error).__name__, failure_detail=str(error)))
        if run.sandbox_failed:
            reply = reply._replace(blocks=True)
        if reply.decision == "allow" and not handler.may_approve:
            reply = reply._replace(decision=None, reason="")
        if (
            run.left_open
            and awaits_verdict(request)
            and not (reply.context or reply.message or handler.is_async)
        ):
            reply = reply._replace(warning=join_lines(reply.warning, _LEFT_OPEN))
        return HandlerResult(handler, context, run, reply)

    def start_in_background(self, handler: Handler, context: EventContext, redaction: Redaction) -> None:
        async def run() -> None:
            try:
                result = await redaction.of_result(await self.ask(handler, context))
            except asyncio.CancelledError:
                self.record(_failed(handler, context, _INTERRUPTED))
                raise
            self.record(result)
            self._pass_on_context(result)

        if self.defer:
            self.defer(handler, context)
        else:
            self._background.start(run())

    def _pass_on_context(self, result: HandlerResult) -> None:
        if result.reply.context:
            result.context.host.add_context(labelled_context(result.handler, result.reply.context))

    def record(self, result: HandlerResult) -> None:
        """Write a result to the journal, and show its notes."""
        self.write_to_journal(result, {})
        for note in notes(result):
            self.console.show(note)

    def write_to_journal(self, result: HandlerResult, more: JsonObject) -> None:
        handler = result.handler
        about = {
            "kind": "event",
            "hook": handler.hook,
            "name": handler.name,
            "event": handler.event,
            "decision": result.decision,
            "reason": result.reply.reason,
            "failure": result.reply.full_failure,
        }
        self.journal.ran(about | more, handler.action, result.context.plain_payload, result.run)

    async def close(self) -> None:
        await self._background.finish()


class _Firing:
    """One event on its way through the declared rewriters, the other handlers, and the async ones."""

    def __init__(
        self,
        engine: Engine,
        selector: Selector,
        context: EventContext,
        validate_args: ArgsValidator | None,
        untrusted: Collection[str],
    ) -> None:
        self._engine = engine
        self._selector = selector
        self._validate_args = validate_args
        self._untrusted = untrusted
        self._original = context
        self._context = context  # Each rewrite replaces it.
        self._rewritable = REWRITABLE.get(context.event, "")
        self._candidates = selector.candidates(context)
        self._redaction = engine.redaction(selector, context, untrusted)
        self._results: list[HandlerResult] = []
        self._rewriters_done = False

    async def run(self) -> Verdict:
        await self._run_rewriters()
        refusal = self._check_rewritten_args()
        if not refusal:
            refusal = await self._run_others()
        if refusal:
            return Verdict(self._context.fields, decision="deny", reason=refusal)
        await self._start_async_handlers()
        return merge(self._results, self._context.fields)

    def record(self) -> None:
        for result in self._results:
            self._engine.record(self._without_secrets(result))

    async def _run_rewriters(self) -> None:
        """Run them one by one, so that each is matched against what the one before left."""
        for handler in self._candidates:
            if handler.rewrites and await self._selector.matching([handler], self._context):
                self._apply(await self._ask(handler))
        self._rewriters_done = True

    async def _run_others(self) -> str:
        """Run the handlers that are neither rewriters nor async. Return why the call is refused, if it is."""
        handlers = [handler for handler in self._candidates if not handler.rewrites and not handler.is_async]
        results = await self._run_by_priority(handlers)
        rewrite = self._first_rewrite(results)
        if rewrite is None or any(result.decision == "deny" for result in results):
            return ""

        # Some formats cannot declare their rewrites. The other gates must see what will really run.
        self._apply(rewrite)
        refusal = self._check_rewritten_args()
        if refusal:
            return refusal
        other_gates = [handler for handler in handlers if handler.is_gate and handler is not rewrite.handler]
        second_rewrite = self._first_rewrite(await self._run_by_priority(other_gates))
        if second_rewrite is None:
            return ""
        return (
            f'Hooks "{rewrite.handler.hook}" and "{second_rewrite.handler.hook}" both change the arguments, '
            "so the call is denied. Keep one of the two rewrites."
        )

    async def _start_async_handlers(self) -> None:
        handlers = [
            handler
            for handler in self._candidates
            if handler.is_async and handler.hook not in self._untrusted
        ]
        for handler in await self._selector.matching(handlers, self._context):
            self._engine.start_in_background(handler, self._context, self._redaction)

    async def _run_by_priority(self, handlers: list[Handler]) -> list[HandlerResult]:
        """Run those that match, one priority at a time. The lanes of a priority run concurrently."""
        matching = await self._selector.matching(handlers, self._context)
        start = len(self._results)
        for _, same_priority in groupby(matching, key=lambda handler: handler.priority):
            lanes = _split_into_lanes(same_priority)
            if len(lanes) == 1:
                await self._run_lane(lanes[0])
            else:
                await asyncio.gather(*(self._run_lane(lane) for lane in lanes))
        # The verdict must not depend on which handler finished first.
        position = {handler: index for index, handler in enumerate(matching)}
        results = sorted(self._results[start:], key=lambda result: position[result.handler])
        self._results[start:] = results
        return results

    async def _run_lane(self, handlers: Sequence[Handler]) -> None:
        for handler in handlers:
            await self._ask(handler)

    async def _ask(self, handler: Handler) -> HandlerResult:
        if handler.hook in self._untrusted:
            result = _failed(handler, self._context, _UNTRUSTED)
        else:
            try:
                with activity(self._engine.console, f"hook {handler.hook}"):
                    result = await self._engine.ask(handler, self._context)
                    result = await self._redaction.of_result(result)
            except asyncio.CancelledError:
                self._results.append(_failed(handler, self._context, _INTERRUPTED))
                raise
        self._results.append(result)
        return result

    def _first_rewrite(self, results: list[HandlerResult]) -> HandlerResult | None:
        for result in results:
            if self._is_rewrite(result):
                return result
        return None

    def _is_rewrite(self, result: HandlerResult) -> bool:
        if not self._rewritable or result.reply.rewrite is None:
            return False
        return bool(result.reply.rewrite != self._context.fields[self._rewritable])

    def _apply(self, result: HandlerResult) -> None:
        if result.withholds:
            self._replace_value(f"{WITHHELD} {result.sentence}")
        elif self._is_rewrite(result):
            self._replace_value(result.reply.rewrite)
            self._withdraw_allows(keep=result)

    def _replace_value(self, value: Any) -> None:
        self._context = self._context.with_fields(self._context.fields | {self._rewritable: value})

    def _withdraw_allows(self, keep: HandlerResult) -> None:
        """The other handlers said "allow" to arguments that have now been replaced."""
        for index, result in enumerate(self._results):
            if result.decision == "allow" and result is not keep:
                self._results[index] = result._replace(reply=result.reply._replace(decision=None))

    def _check_rewritten_args(self) -> str:
        """Return why the arguments may not run as they were rewritten, or an empty string."""
        if self._validate_args is None or self._context is self._original:
            return ""
        problem = self._validate_args(self._context.fields["args"])
        if not problem:
            return ""
        rewriters = [result.handler.hook for result in self._results if result.reply.rewrite is not None]
        names = ", ".join(f'"{name}"' for name in dict.fromkeys(rewriters))
        return f"The arguments as rewritten by hook {names} were refused. {problem}"

    def _without_secrets(self, result: HandlerResult) -> HandlerResult:
        """A handler that saw a tool's result before it was redacted may have printed it."""
        if self._original.event is not Event.POST_TOOL:
            return result
        if not self._rewriters_done:
            safe_text = NOT_KEPT
        elif result.context is self._context:
            return result  # It saw only the final text.
        else:
            safe_text = self._context.fields["result"]
        return HandlerResult(
            handler=result.handler,
            context=replace(result.context, fields=result.context.fields | {"result": safe_text}),
            run=hide_output(result.run),
            reply=result.reply.without_output(),
        )


def _split_into_lanes(handlers: Iterable[Handler]) -> list[list[Handler]]:
    lanes: dict[tuple[str, str], list[Handler]] = {}
    for handler in handlers:
        lanes.setdefault((handler.hook, handler.lane), []).append(handler)
    return list(lanes.values())


def _failed(handler: Handler, context: EventContext, reply: Reply) -> HandlerResult:
    return HandlerResult(handler, context, ProcessResult(failure=reply.failure), reply)
