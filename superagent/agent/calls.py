"""Runs the calls of one answer: side by side when none can change anything, and otherwise one by one."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from superagent.core.console import Console, ToolFinished, ToolStarted
from superagent.model.response import RequestedCall
from superagent.pipeline import AuthorizedCall, CallResult, Pipeline

MAX_CONCURRENT_CALLS = 16


class CallRunner:
    """`deliver` gets the results in the order of the calls. It gets none after one that halts."""

    def __init__(
        self, pipeline: Pipeline, console: Console, deliver: Callable[[RequestedCall, CallResult], None]
    ) -> None:
        self._pipeline = pipeline
        self._console = console
        self._deliver = deliver
        self._waiting: list[tuple[RequestedCall, AuthorizedCall | CallResult]] = []
        self._announced: set[str] = set()

    async def run(self, calls: Sequence[RequestedCall]) -> CallResult | None:
        """Return the result that halts the turn, if one does."""
        if len(calls) > 1 and all(self._pipeline.only_reads(call.name, call.args) for call in calls):
            return await self._run_together(calls)
        for call in calls:
            result = await self._pipeline.call(
                call.name,
                call.args,
                call.id,
                problem=call.problem,
                by_model=True,
                on_interrupt=partial(self._deliver, call),
            )
            self._deliver(call, result)
            if result.halt:
                return result
        return None

    async def _run_together(self, calls: Sequence[RequestedCall]) -> CallResult | None:
        for call in calls:
            decided = await self._pipeline.authorize(
                call.name,
                call.args,
                call.id,
                problem=call.problem,
                quiet=True,
                by_model=True,
                before_question=partial(self._announce, call),
            )
            runs_alone = self._must_run_alone(call, decided)
            if runs_alone or len(self._waiting) == MAX_CONCURRENT_CALLS:
                halting = await self._finish_waiting()
                if halting:
                    return halting
            self._waiting.append((call, decided))
            if runs_alone:
                halting = await self._finish_waiting()
                if halting:
                    return halting
        return await self._finish_waiting()

    def _must_run_alone(self, call: RequestedCall, decided: AuthorizedCall | CallResult) -> bool:
        if isinstance(decided, CallResult):
            return decided.halt
        if decided.gates.halt:
            return True
        # A gate may have rewritten it into a call that changes something.
        return decided.args != call.args and not self._pipeline.only_reads(call.name, decided.args)

    async def _finish_waiting(self) -> CallResult | None:
        waiting = self._waiting
        self._waiting = []
        tasks = [asyncio.create_task(self._execute(decided)) for _, decided in waiting]
        try:
            for (call, decided), task in zip(waiting, tasks, strict=True):
                args = call.args
                if isinstance(decided, AuthorizedCall):
                    args = decided.args
                self._announce(call, args)
                result = await task
                self._console.show(
                    ToolFinished(call.id, call.name, result.text, result.is_error, result.diff)
                )
                self._deliver(call, result)
                if result.halt:
                    return result
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return None

    async def _execute(self, decided: AuthorizedCall | CallResult) -> CallResult:
        if isinstance(decided, CallResult):
            return decided
        return await self._pipeline.execute(decided)

    def _announce(self, call: RequestedCall, args: dict[str, object]) -> None:
        """Show a call only when its question or its result is next, to keep them together on screen."""
        if call.id not in self._announced:
            self._announced.add(call.id)
            self._console.show(ToolStarted(call.id, call.name, args))
