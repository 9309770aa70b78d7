"""Picks the handlers that match an event, and journals why the others did not."""

from collections.abc import Iterable
from typing import NamedTuple

from superagent.hooks.definitions import Handler
from superagent.hooks.engine.journal import Journal, encode_skip
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext


class _Shortlist(NamedTuple):
    handlers: tuple[Handler, ...]
    skips: str  # The other handlers, already encoded for the journal.


class Selector:
    """Matches handlers in two steps: by name, which is cached, and then by their other predicates."""

    def __init__(
        self, handlers: Iterable[Handler], journal: Journal, switched_off: Iterable[Handler] = ()
    ) -> None:
        # The sort is stable, so one hook's handlers stay in the order listed.
        self._own = sorted(handlers, key=lambda handler: (handler.priority, handler.hook))
        self.handlers = list(self._own)  # Those of the observers follow.
        self._switched_off = set(switched_off)
        self.redactors = [
            handler
            for handler in dict.fromkeys(self._own)
            if handler.is_redactor and handler not in self._switched_off
        ]
        self._journal = journal
        self._shortlists: dict[tuple[Event, tuple[str, ...]], _Shortlist] = {}
        self.observers: list[Selector] = []  # One for each hook that only observes.
        self.enforced = self  # For an observer, the selector of the hooks that are enforced.

    def add_observer(self, handlers: Iterable[Handler], switched_off: Iterable[Handler] = ()) -> None:
        """Add one observing hook's handlers. They are no candidates here, and no redactors."""
        observer = Selector(handlers, self._journal, switched_off)
        observer.enforced = self
        self.observers.append(observer)
        self.handlers += observer.handlers

    def all_candidates(self, context: EventContext) -> list[Handler]:
        """Return the candidates, with those that only observe."""
        handlers = list(self.candidates(context))
        for observer in self.observers:
            handlers += observer.candidates(context)
        return handlers

    def candidates(self, context: EventContext) -> tuple[Handler, ...]:
        """Return the handlers that fit the event and the tool's or command's name."""
        return self._shortlist(context).handlers

    def journal_misses(self, context: EventContext) -> None:
        """Journal the event's handlers that are not candidates."""
        skips = self._shortlist(context).skips
        if skips:
            self._journal.skipped(context, skips)

    async def matching(self, handlers: Iterable[Handler], context: EventContext) -> list[Handler]:
        """Return those of the candidates whose other predicates hold too, and journal the rest."""
        matching = []
        skips = []
        for handler in handlers:
            reason = await _skip_reason(handler, context)
            if reason:
                skips.append(encode_skip(handler, reason))
            else:
                matching.append(handler)
        if skips:
            self._journal.skipped(context, ",".join(skips))
        return matching

    def _shortlist(self, context: EventContext) -> _Shortlist:
        key = (context.event, context.names)
        if key not in self._shortlists:
            self._shortlists[key] = self._make_shortlist(context)
        return self._shortlists[key]

    def _make_shortlist(self, context: EventContext) -> _Shortlist:
        candidates = []
        skips = []
        for handler in dict.fromkeys(self._own):  # A handler that is listed twice runs once.
            if handler.event is not context.event:
                continue
            reason = self._skip_reason_by_name(handler, context)
            if reason:
                skips.append(encode_skip(handler, reason))
            else:
                candidates.append(handler)
        return _Shortlist(tuple(candidates), ",".join(skips))

    def _skip_reason_by_name(self, handler: Handler, context: EventContext) -> str:
        if handler in self._switched_off:
            return "switched off with /hooks remove"
        for predicate in handler.matches:
            if predicate.by_name and not _holds(predicate.test(context), handler):
                return f"wants {predicate.label}"
        return ""


async def _skip_reason(handler: Handler, context: EventContext) -> str:
    for predicate in handler.matches:
        if predicate.by_name:
            continue
        result = predicate.test(context)
        if result is not None and not isinstance(result, bool):
            result = await result
        if _holds(result, handler):
            continue
        if result is None:
            return f"cannot decide {predicate.label}"
        return f"wants {predicate.label}"
    return ""


def _holds(result: object, handler: Handler) -> bool:
    """Where a predicate cannot be decided, a handler that protects something runs."""
    if result is None:
        return handler.is_gate or handler.is_redactor
    return bool(result)
