"""Picks the handlers that match an occurrence, and journals why the others did not."""

from collections.abc import Iterable
from typing import NamedTuple

from superagent.hooks.definitions import Handler
from superagent.hooks.engine.journal import Journal, encode_skip
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext


class _Shortlist(NamedTuple):
    handlers: tuple[Handler, ...]
    skips: str


class Selector:
    def __init__(
        self, handlers: Iterable[Handler], journal: Journal, switched_off: Iterable[Handler] = ()
    ) -> None:
        # The sort is stable, so one hook's handlers stay in the order listed.
        self.handlers = sorted(handlers, key=lambda handler: (handler.priority, handler.hook))
        self._switched_off = set(switched_off)
        self._journal = journal
        self._shortlists: dict[tuple[Event, tuple[str, ...]], _Shortlist] = {}

    def candidates(self, occurrence: EventContext) -> tuple[Handler, ...]:
        """The handlers that fit the event and the tool's or command's name."""
        return self._shortlist(occurrence).handlers

    def journal_misses(self, occurrence: EventContext) -> None:
        if skips := self._shortlist(occurrence).skips:
            self._journal.skipped(occurrence, skips)

    async def matching(self, handlers: Iterable[Handler], occurrence: EventContext) -> list[Handler]:
        """Those of the candidates whose other predicates hold too."""
        chosen, skips = [], []
        for handler in handlers:
            if why := await _miss(handler, occurrence):
                skips.append(encode_skip(handler, why))
            else:
                chosen.append(handler)
        if skips:
            self._journal.skipped(occurrence, ",".join(skips))
        return chosen

    def _shortlist(self, occurrence: EventContext) -> _Shortlist:
        key = occurrence.event, occurrence.names
        if key not in self._shortlists:
            whys = {
                each: self._miss_by_name(each, occurrence) for each in self.handlers if each.event is key[0]
            }
            self._shortlists[key] = _Shortlist(
                tuple(handler for handler, why in whys.items() if not why),
                ",".join(encode_skip(handler, why) for handler, why in whys.items() if why),
            )
        return self._shortlists[key]

    def _miss_by_name(self, handler: Handler, occurrence: EventContext) -> str:
        if handler in self._switched_off:
            return "switched off with /hooks remove"
        for predicate in handler.matches:
            if predicate.by_name and not _holds(predicate.test(occurrence), handler):
                return f"wants {predicate.label}"
        return ""


async def _miss(handler: Handler, occurrence: EventContext) -> str:
    for predicate in handler.matches:
        if not predicate.by_name:
            answer = predicate.test(occurrence)
            if not (answer is None or isinstance(answer, bool)):
                answer = await answer
            if not _holds(answer, handler):
                return f"{'cannot decide' if answer is None else 'wants'} {predicate.label}"
    return ""


def _holds(answer: object, handler: Handler) -> bool:
    """Where it cannot be decided, a handler that protects something runs."""
    if answer is None:
        return handler.is_gate or handler.is_redactor
    return bool(answer)
