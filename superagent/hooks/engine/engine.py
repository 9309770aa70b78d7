"""Runs the handlers of one occurrence in their fixed order. It knows no format."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from superagent.core.console import Console, activity
from superagent.core.text import JsonObject
from superagent.hooks.definitions import Handler
from superagent.hooks.engine.journal import NOT_KEPT, Journal
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import INTERRUPTED_FAILURE, WITHHELD, HandlerResult, merge, notes
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.events import EventContext, Reply, Verdict
from superagent.hooks.runners import Runners
from superagent.system.background import Background
from superagent.system.processes import ProcessResult

ArgsValidator = Callable[[JsonObject], str]  # Why rewritten arguments may not run; empty when they may.


class Engine:
    def __init__(self, runners: Runners, journal: Journal, console: Console) -> None:
        self.runners, self.journal, self.console = runners, journal, console
        self._background = Background(console, "async handler")
        self.defer: Callable[[Handler, EventContext], None] | None = None

    async def fire(
        self,
        selector: Selector,
        occurrence: EventContext,
        validate_args: ArgsValidator | None = None,
        untrusted: Collection[str] = (),
    ) -> Verdict:
        """The handlers of the hooks in `unfit` fail without being run."""
        selector.journal_misses(occurrence)
        if not selector.candidates(occurrence):
            return Verdict(occurrence.fields)
        firing = _Firing(self, selector, occurrence, validate_args, untrusted)
        try:
            return await firing.run()
        finally:
            firing.record()

    async def ask(self, handler: Handler, occurrence: EventContext) -> HandlerResult:
        """Run one handler. Nothing is shown or journalled."""
        try:
            run = await self.runners.run(handler.action, handler.dialect.request(handler, occurrence))
            return HandlerResult(handler, occurrence, run, handler.dialect.reply(handler, occurrence, run))
        except Exception as error:  # A fault of our own must close the gate too.
            return _failed(handler, occurrence, f"{type(error).__name__}: {error}")

    def start_in_background(self, handler: Handler, occurrence: EventContext) -> None:
        async def run() -> None:
            self.record(await self.ask(handler, occurrence))

        if self.defer:
            self.defer(handler, occurrence)
        else:
            self._background.start(run())

    def record(self, answer: HandlerResult) -> None:
        handler, reply = answer.handler, answer.reply
        about = {"kind": "event", "hook": handler.hook, "name": handler.name, "event": handler.event}
        outcome = {"decision": answer.decision, "reason": reply.reason, "failure": reply.full_failure}
        self.journal.ran(about | outcome, handler.action, answer.occurrence.payload, answer.run)
        for note in notes(answer):
            self.console.show(note)

    async def close(self) -> None:
        await self._background.finish()


class _Firing:
    """One occurrence on its way through the rewriters, then through the rest."""

    def __init__(
        self,
        engine: Engine,
        selector: Selector,
        occurrence: EventContext,
        validate_args: ArgsValidator | None,
        untrusted: Collection[str],
    ) -> None:
        self._engine, self._selector, self._validate_args, self._untrusted = (
            engine,
            selector,
            validate_args,
            untrusted,
        )
        self._first = self._occurrence = occurrence
        self._key = REWRITABLE.get(occurrence.event, "")
        self._candidates = selector.candidates(occurrence)
        self._answers: list[HandlerResult] = []
        self._rewriters_done = False

    async def run(self) -> Verdict:
        for handler in self._candidates:
            if handler.rewrites and await self._selector.matching([handler], self._occurrence):
                self._apply(await self._ask(handler))
        self._rewriters_done = True
        rest = [each for each in self._candidates if not each.rewrites and not each.is_async]
        refusal = self._refusal() or await self._run_rest(rest)
        if refusal:
            return Verdict(self._occurrence.fields, "deny", refusal)
        unwaited = [each for each in self._candidates if each.is_async and each.hook not in self._untrusted]
        for handler in await self._selector.matching(unwaited, self._occurrence):
            self._engine.start_in_background(handler, self._occurrence)
        return merge(self._answers, self._occurrence.fields)

    async def _run_rest(self, handlers: list[Handler]) -> str:
        answers = await self._run_by_priority(handlers)
        winner = next(filter(self._changes, answers), None)
        if winner is None or any(answer.decision == "deny" for answer in answers):
            return ""
        # A format that cannot declare its rewrites: the other gates must see what will really run.
        self._apply(winner)
        if refusal := self._refusal():
            return refusal
        others = [each for each in handlers if each.is_gate and each is not winner.handler]
        if second := next(filter(self._changes, await self._run_by_priority(others)), None):
            return (
                f'Hooks "{winner.handler.hook}" and "{second.handler.hook}" both change the arguments, '
                "so the call is denied. Keep one of the two rewrites."
            )
        return ""

    async def _run_by_priority(self, handlers: list[Handler]) -> list[HandlerResult]:
        chosen = await self._selector.matching(handlers, self._occurrence)
        start = len(self._answers)
        for _, tier in groupby(chosen, lambda handler: handler.priority):
            lanes: dict[tuple[str, str], list[Handler]] = {}
            for handler in tier:
                lanes.setdefault((handler.hook, handler.lane), []).append(handler)
            if len(lanes) == 1:
                await self._run_lane(*lanes.values())
            else:
                await asyncio.gather(*map(self._run_lane, lanes.values()))
        order = {handler: index for index, handler in enumerate(chosen)}
        self._answers[start:] = sorted(self._answers[start:], key=lambda answer: order[answer.handler])
        return self._answers[start:]

    async def _run_lane(self, handlers: Sequence[Handler]) -> None:
        for handler in handlers:
            await self._ask(handler)

    async def _ask(self, handler: Handler) -> HandlerResult:
        if handler.hook in self._untrusted:
            answer = _failed(
                handler, self._occurrence, "its files changed, and the change is not accepted yet"
            )
        else:
            try:
                with activity(self._engine.console, f"hook {handler.hook}"):
                    answer = await self._engine.ask(handler, self._occurrence)
            except asyncio.CancelledError:
                self._answers.append(_failed(handler, self._occurrence, INTERRUPTED_FAILURE))
                raise
        self._answers.append(answer)
        return answer

    def _changes(self, answer: HandlerResult) -> bool:
        rewrite = answer.reply.rewrite
        return bool(self._key) and rewrite is not None and rewrite != self._occurrence.fields[self._key]

    def _apply(self, answer: HandlerResult) -> None:
        if answer.withholds:
            self._set(f"{WITHHELD} {answer.sentence}")
        elif self._changes(answer):
            self._set(answer.reply.rewrite)
            # Another's "allow" was given for other arguments than these.
            self._answers = [
                each._replace(reply=each.reply._replace(decision=None))
                if each.decision == "allow" and each is not answer
                else each
                for each in self._answers
            ]

    def _set(self, value: Any) -> None:
        self._occurrence = replace(
            self._occurrence, fields=self._occurrence.fields | {self._key: value}, details={}
        )

    def _refusal(self) -> str:
        if self._validate_args is None or self._occurrence is self._first:
            return ""
        if not (problem := self._validate_args(self._occurrence.fields["args"])):
            return ""
        hooks = dict.fromkeys(
            f'"{each.handler.hook}"' for each in self._answers if each.reply.rewrite is not None
        )
        return f"The arguments as rewritten by hook {', '.join(hooks)} were refused. {problem}"

    def record(self) -> None:
        for answer in self._answers:
            self._engine.record(self._without_secrets(answer))

    def _without_secrets(self, answer: HandlerResult) -> HandlerResult:
        """Whoever saw a result before it was redacted may have printed it."""
        saw_final = self._rewriters_done and answer.occurrence is self._occurrence
        if self._first.event is not Event.POST_TOOL or saw_final:
            return answer
        result = self._occurrence.fields["result"] if self._rewriters_done else NOT_KEPT
        run, reply = answer.run, answer.reply
        return HandlerResult(
            answer.handler,
            replace(answer.occurrence, fields=answer.occurrence.fields | {"result": result}),
            replace(run, stdout=run.stdout and NOT_KEPT, stderr=run.stderr and NOT_KEPT),
            reply.without_output(),
        )


def _failed(handler: Handler, occurrence: EventContext, failure: str) -> HandlerResult:
    return HandlerResult(handler, occurrence, ProcessResult(failure=failure), Reply(failure=failure))
