"""One agent session inside the host.

Each has a thread and an event loop of its own. Loading hooks waits for git and for file locks, and that must
not hold up another session.
"""

import asyncio
import json
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from superagent.core.errors import SuperagentError, explain
from superagent.core.host import SystemOne
from superagent.core.project import Project
from superagent.core.text import join_lines
from superagent.export.fire.firing import Firing, NeedsOwnProcess, NoteCollector
from superagent.export.outside import ExternalHost
from superagent.export.resident.kept_runners import KeptRunners
from superagent.export.resident.own_process import fire_in_own_process
from superagent.export.resident.requests import Answer, Request, failure
from superagent.hooks.definitions import Action
from superagent.hooks.event_table import Event
from superagent.hooks.hub import HookHub
from superagent.hooks.runners.python import PythonClass
from superagent.system.crash_log import report_crash

# The agent runs its tool and sends its next request first, since starting interpreters would slow that.
STANDBY_DELAY_SECONDS = 0.05

_TURN_EVENTS = (Event.PRE_TOOL, Event.POST_TOOL, Event.STOP, Event.USER_PROMPT)


class Session:
    """The host's thread calls `answer`, `drop_standbys` and `close`. The rest runs on the session's."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.running = 0
        self.last_used = time.monotonic()
        self.has_ended = False  # The agent said so.
        self._runners: dict[Path, KeptRunners] = {}  # By the project's root.
        self._next_up: tuple[KeptRunners, list[Action]] | None = None
        self._standby_timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._closed: Future[None] = Future()
        self._closed.set_running_or_notify_cancel()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, daemon=True).start()

    async def answer(self, request: Request, payload: bytes) -> Answer:
        """Run the hooks. Cancelling this ends them."""
        answer: Future[Answer] = Future()
        self._loop.call_soon_threadsafe(self._start, request, payload, answer)
        self.running += 1
        try:
            return await asyncio.wrap_future(answer)
        finally:
            self.running -= 1
            self.last_used = time.monotonic()

    def drop_standbys(self) -> None:
        self._loop.call_soon_threadsafe(self._empty_pools)

    async def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        await asyncio.wrap_future(self._closed)

    def runners_for(self, project: Project) -> KeptRunners:
        if project.root not in self._runners:
            self._runners[project.root] = KeptRunners(project)
        return self._runners[project.root]

    def admit(self, hub: HookHub, event: Event) -> bool:
        self.has_ended = event is Event.SESSION_END
        handlers = [handler for handler in hub.selector.handlers if not handler.is_async]
        runners = self.runners_for(hub.project)
        runners.adopt(hub)
        actions = []
        for turn_event in _TURN_EVENTS:
            actions += [runners.first_loaded(each.action) for each in handlers if each.event is turn_event]
        self._next_up = (runners, actions)
        for handler in handlers:
            may_run = handler.event is event or handler.is_redactor
            if may_run and isinstance(handler.action, PythonClass):
                return False
        return True

    def _run_loop(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._live())
        finally:
            self._closed.set_result(None)

    async def _live(self) -> None:
        await self._closing.wait()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._empty_pools()
        await asyncio.gather(*(runners.shut_down() for runners in self._runners.values()))

    def _start(self, request: Request, payload: bytes, answer: Future[Answer]) -> None:
        self._cancel_standby_timer()
        task = self._loop.create_task(self._serve(request, payload, answer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

        def cancel_hooks(_: Future[Answer]) -> None:
            if answer.cancelled():
                self._loop.call_soon_threadsafe(task.cancel)

        answer.add_done_callback(cancel_hooks)

    async def _serve(self, request: Request, payload: bytes, answer: Future[Answer]) -> None:
        try:
            result = await self._fire(request, payload)
        except SuperagentError as error:
            result = failure(str(error), error.exit_code)
        except OSError as error:
            result = failure(explain(error), SuperagentError.exit_code)
        except Exception as error:
            notes = NoteCollector()
            report_crash(error, request.project, notes)
            result = failure(join_lines(*notes.texts), SuperagentError.exit_code)
        if answer.set_running_or_notify_cancel():
            answer.set_result(result)
        self._cancel_standby_timer()
        self._standby_timer = self._loop.call_later(STANDBY_DELAY_SECONDS, self._start_standbys)

    async def _fire(self, request: Request, payload: bytes) -> Answer:
        firing = Firing(request.project, request.agent, payload, residence=self)
        try:
            reply = await firing.reply(request.seconds)
        except NeedsOwnProcess as need:
            return await fire_in_own_process(request.header, payload, need.notes)
        finally:
            await firing.close()
        with suppress(OSError):  # The verdict stands, even if no process can be started for these.
            await firing.start_async_handlers()
        return Answer(0, stdout=f"{json.dumps(reply)}\n")

    def _start_standbys(self) -> None:
        if self._next_up and not self.has_ended:
            runners, actions = self._next_up
            runners.prepare(actions, ExternalHost(SystemOne, self.session_id))

    def _cancel_standby_timer(self) -> None:
        if self._standby_timer:
            self._standby_timer.cancel()

    def _empty_pools(self) -> None:
        self._cancel_standby_timer()
        for runners in self._runners.values():
            runners.pool.empty()
