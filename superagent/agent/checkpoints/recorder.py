"""Gives each turn that may change a file its checkpoint. The slow work runs in a thread of its own."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, TypeVar

from superagent.core.console import Note, activity
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Access, Tool
from superagent.permissions.modes import Mode
from superagent.pipeline import CallWatcher
from superagent.runtime import Runtime

# Every session has a recorder, and a local command needs none of this.
if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from superagent.agent.checkpoints.history import History

# By then the request has gone out, and the standbys have started.
PREPARE_AFTER_SECONDS = 0.1
HEARTBEAT_SECONDS = 0.25

T = TypeVar("T")


class Recorder(CallWatcher):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._thread: ThreadPoolExecutor | None = None
        self._history: History | None = None
        self._turn: tuple[str, str] | None = None  # Its conversation and title.
        self._has_begun = False
        self._beginning = asyncio.Lock()
        self._is_prepared = False
        self._preparing: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._warned: set[str] = set()

    @asynccontextmanager
    async def turn(self, conversation: str, title: str) -> AsyncIterator[None]:
        self._turn = (conversation, one_line(title, 60))
        try:
            yield
        finally:
            self._turn = None
            self._stop_timer()
            if self._has_begun:
                self._has_begun = False
                await self._attempt(lambda history: history.end_turn(), to_the_end=True)

    def model_is_thinking(self) -> None:
        if self._has_begun:
            self._beat()
        elif self._turn and not self._is_prepared and self._runtime.permissions.mode != Mode.PLAN:
            self._stop_timer()
            self._timer = asyncio.get_running_loop().call_later(PREPARE_AFTER_SECONDS, self._prepare)

    async def before_gates(self, tool: Tool) -> None:
        if tool.access is Access.READ:
            self._pause_preparing()
            return
        if self._turn is None or self._runtime.permissions.mode == Mode.PLAN:
            return
        conversation, title = self._turn
        async with self._beginning:
            if not self._has_begun:
                self._has_begun = True
                self._is_prepared = True
                self._stop_timer()
                await self._attempt(lambda history: history.begin_turn(conversation, title))
                self._beat()

    @asynccontextmanager
    async def asking(self) -> AsyncIterator[None]:
        """What changes while a question waits is the user's work."""
        if not (self._has_begun and self._runtime.console.interactive):
            yield
            return
        await self._attempt(lambda history: history.catch_up(by_user=False))
        try:
            yield
        finally:
            await self._attempt(lambda history: history.catch_up(by_user=True), to_the_end=True)

    async def before_run(self, tool: Tool, args: JsonObject) -> None:
        if not self._has_begun or tool.access is not Access.EDIT:
            return
        name = args[tool.path_argument]
        if name.strip() and "\0" not in name:  # The tool refuses any other.
            path = self._runtime.project.resolve(name)
            await self._attempt(lambda history: history.before_edit(path))

    async def run(self, work: Callable[[History], T], *, to_the_end: bool = False) -> T:
        """Run the work in the thread. An interrupt ends its scan early, unless it must go to the end."""
        future = self._submit(work)
        try:
            with activity(self._runtime.console, "checkpoint"):
                return await asyncio.shield(future)
        except asyncio.CancelledError:
            if not to_the_end:
                self._cancel_scan()
            raise

    async def close(self) -> None:
        self._stop_timer()
        if self._thread:
            if not (self._history and self._history.turn):
                self._cancel_scan()
            await self._submit(lambda history: history.close())
            self._thread.shutdown()
            self._thread = None

    def _submit(self, work: Callable[[History], T]) -> asyncio.Future[T]:
        from concurrent.futures import ThreadPoolExecutor

        from superagent.agent.checkpoints.history import History

        if self._history is None:
            self._history = History(self._runtime.project, self._runtime.permissions)
        if self._thread is None:
            self._thread = ThreadPoolExecutor(1, "checkpoints")
        future = asyncio.get_running_loop().run_in_executor(self._thread, work, self._history)
        # Where nobody waits for the result, the next checkpoint meets the same failure and reports it.
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        return future

    def _cancel_scan(self) -> None:
        """End the work that is under way or queued. Later work runs as usual."""
        if self._history:
            self._history.cancelled.set()
            self._submit(lambda history: history.cancelled.clear())

    async def _attempt(self, work: Callable[[History], None], *, to_the_end: bool = False) -> None:
        """A turn goes on without its checkpoint, but never silently."""
        try:
            await self.run(work, to_the_end=to_the_end)
        except SuperagentError as error:
            self._runtime.console.show(Note(f"/undo may not cover this turn. {error}", "warning"))
        while self._history and self._history.warnings:
            warning = self._history.warnings.pop(0)
            if warning not in self._warned:
                self._warned.add(warning)
                self._runtime.console.show(Note(warning, "warning"))

    def _prepare(self) -> None:
        self._is_prepared = True
        self._preparing = self._submit(lambda history: history.prepare())

    def _pause_preparing(self) -> None:
        """Leave the machine to a tool. The copying goes on from there when the model thinks again."""
        if self._has_begun:
            return
        self._stop_timer()
        if self._preparing and not self._preparing.done():
            self._cancel_scan()
            self._is_prepared = False
        self._preparing = None

    def _beat(self) -> None:
        self._stop_timer()
        turn = self._history and self._history.turn
        if turn:
            turn.mark_alive()
            self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
