"""Runs the handlers of hooks that only observe. What they would have done goes only to the journal."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from superagent.core.errors import SuperagentError
from superagent.core.frozen import frozen
from superagent.core.host import Host
from superagent.core.messages import Role
from superagent.core.text import JsonObject
from superagent.hooks.engine.engine import Engine
from superagent.hooks.engine.redaction import Redaction
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import REWRITABLE, Event
from superagent.hooks.events import EventContext

# A hook that hangs must not hold up a call. A `stop` handler may run a test suite, and keeps its own limit.
MAX_SECONDS = 30


class ObservingEngine(Engine):
    """Matches and orders one hook's handlers as the real engine does. Nothing reads its verdict."""

    def __init__(self, enforcing: Engine) -> None:
        super().__init__(enforcing.runners, enforcing.journal, enforcing.console, enforcing.changed)
        self._enforcing = enforcing

    async def observe(self, selector: Selector, context: EventContext, untrusted: Collection[str]) -> None:
        """Give the event to each of the selector's observing hooks. None sees another's rewrite."""
        self.defer = self._enforcing.defer
        context = replace(context, host=cast(Host, _ObserverHost(context.host)))
        seconds: float | None = MAX_SECONDS
        if context.event is Event.STOP:
            seconds = None
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await asyncio.gather(
                    *(self.fire(own, context, untrusted=untrusted) for own in selector.observers)
                )

    def redaction(
        self, selector: Selector, context: EventContext, untrusted: Collection[str] = ()
    ) -> Redaction:
        """The enforced redactors keep secrets out of the journal. An observing one hides nothing."""
        return self._enforcing.redaction(selector.enforced, context, untrusted)

    def record(self, result: HandlerResult) -> None:
        self.write_to_journal(result, _observation(result))


def _observation(result: HandlerResult) -> JsonObject:
    would = []
    if not result.handler.is_async and not result.reply.interrupted:
        would = _effects(result)
    observation: JsonObject = {"observed": True, "would": would}
    if result.reply.interrupted:  # With more time it might have let the call through.
        observation["decision"] = None
    return observation


def _effects(result: HandlerResult) -> list[str]:
    """Name what the result would have done. Each name follows the word "would"."""
    reply = result.reply
    event = result.handler.event
    effects: list[str] = []
    if result.decision and event is Event.STOP:
        effects.append("send the agent back")
    elif result.decision:
        effects.append(result.decision)
    if result.withholds:
        effects.append("withhold the result")
    elif reply.rewrite is not None and event in REWRITABLE:
        effects.append(f"rewrite the {REWRITABLE[event]}")
    if reply.context:
        effects.append("add context")
    if reply.message:
        effects.append("show a message")
    if reply.halt:
        effects.append("end the turn")
    return effects


@frozen
class _ObserverHost:
    """The agent, without the ways in which a hook can act on it."""

    host: Host

    def __getattr__(self, name: str) -> Any:
        return getattr(self.host, name)

    def add_context(self, text: str) -> None:
        """Add nothing."""

    def add_message(self, role: Role, content: str, key: str = "", *, once: bool = False) -> None:
        """Add nothing."""

    async def run_subagent(self, name: str, prompt: str, caller: str = "") -> str:
        raise SuperagentError("A hook that only observes cannot start a sub-agent, which could use tools.")
