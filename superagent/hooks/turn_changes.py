"""Decides whether a turn's changed files are needed, and follows them for our own agent."""

import asyncio
import inspect
import os
import time
from collections.abc import Iterable

from superagent.core.host import Host
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.hooks.definitions import Handler
from superagent.hooks.derived_fields import CHANGED_FILES
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.system.storage import stamp

_CLOCK_TICK_NS = 20_000_000  # A file's time comes from a coarse clock, which lags.


def wants_changed_files(selector: Selector, project: Project, host: Host) -> bool:
    """Return whether a `stop` handler that is given `changedFiles` may run."""
    context = EventContext(Event.STOP, {}, project, host)
    for handler in selector.all_candidates(context):
        if getattr(handler.dialect, "SENDS_NATIVE_PAYLOAD", False) and _may_match(handler, context):
            return True
    return False


def _may_match(handler: Handler, context: EventContext) -> bool:
    for predicate in handler.matches:
        # Such a test asks git, and its answer may change during the turn.
        if inspect.iscoroutinefunction(predicate.test):
            continue
        if predicate.test(context) is False:
            return False
    return True


class TurnChanges:
    """The files that change from `start` on. It does nothing unless a handler wants to know."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._before: dict[str, str] | None = None
        self._started_ns = 0

    async def start(self, selector: Selector, host: Host) -> None:
        self._before = None
        if not wants_changed_files(selector, self._project, host):
            return
        from superagent.hooks.changed_files import take_snapshot

        self._started_ns = time.time_ns() - _CLOCK_TICK_NS
        self._before = await asyncio.to_thread(take_snapshot, self._project)

    async def stop_fields(self, seen_files: Iterable[str]) -> JsonObject:
        """Return what to add to the `stop` event. `seen_files` are those that tools have read or written."""
        if self._before is None:
            return {}
        from superagent.hooks.changed_files import changed_since

        written = self._written(seen_files)
        return {CHANGED_FILES: await asyncio.to_thread(changed_since, self._before, self._project, written)}

    def _written(self, seen_files: Iterable[str]) -> list[str]:
        written = []
        for name in seen_files:
            path = self._project.resolve(name)
            current = stamp(path)
            if current is None or not path.is_relative_to(self._project.root):
                continue
            _, changed_ns, _, _ = current
            if changed_ns >= self._started_ns:
                written.append(os.path.relpath(path, self._project.root))
        return written
