"""Runs typed lines and due schedules one at a time, each as a task that can be interrupted."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from superagent.app import App
from superagent.commands.registry import command_word
from superagent.core.console import Note, activity
from superagent.daemon.scheduled import run_due
from superagent.dispatch import Input
from superagent.model.sdk import preload
from superagent.schedule.runs import Due
from superagent.system.crash_log import report_crash
from superagent.ui.greeting import recap

# The prompt has this long to itself: no import slows its first drawing, and no busy job starves it.
HEAD_START_SECONDS = 0.2

# Returns a line, or None when the future is done first. Raises EOFError at the end of input.
ReadLine = Callable[[asyncio.Future[Any]], Awaitable[Input | None]]
Result = TypeVar("Result")


class Turns:
    def __init__(self, app: App, busy: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        self._app = app
        self._busy = busy
        self._turn: asyncio.Task[Any] | None = None
        self._recapped_id = ""
        self._stopped_loops = ""  # A message to show once the interrupted turn has ended.
        self.last_failure = 0  # The exit code of the last typed line that failed.
        app.runtime.approver.on_dismiss = self.interrupt

    @property
    def running(self) -> bool:
        return self._turn is not None

    async def serve(self, read_line: ReadLine, *, with_recaps: bool) -> None:
        """Run what is typed and what comes due, until the input ends or a command exits."""
        await self._offer_approvals()
        model = self._app.command_context().model
        if model:
            asyncio.get_running_loop().call_later(HEAD_START_SECONDS, preload, model.api)
        while True:
            if with_recaps:
                self._recap()
            due = asyncio.create_task(self._next_due())
            try:
                line = await read_line(due)
            except EOFError:
                return
            finally:
                due.cancel()
            if line is None:
                await self._run(run_due(self._app, due.result()))
            elif line.text.strip():
                keep_going = await self._run_line(line)
                if not keep_going:
                    return

    def interrupt(self) -> None:
        """End the running turn, if any, and the conversation's loops."""
        stopped = ""
        if self._app.scheduler:
            stopped = self._app.scheduler.stop_loops()
        if self._turn and not self._turn.done():
            self._stopped_loops = stopped or self._stopped_loops
            self._turn.cancel()
        elif stopped:
            self._app.console.show(Note(stopped, "warning"))

    async def _run_line(self, line: Input) -> bool:
        """Run a typed line. Return False if it asks to exit."""
        word = command_word(line.text)
        spinner_label = activity(self._app.console, f"/{word}") if word else nullcontext()
        with spinner_label:
            outcome = await self._run(self._app.dispatch(line))
        if outcome:
            self.last_failure = outcome.exit_code or self.last_failure
            if outcome.exit:
                return False
        await self._offer_approvals()
        return True

    async def _offer_approvals(self) -> None:
        if self._app.scheduler and self._app.console.interactive:
            await self._run(self._app.scheduler.offer_approvals())

    async def _next_due(self) -> Due:
        await asyncio.sleep(HEAD_START_SECONDS)
        self._app.start_servers()
        if self._app.scheduler:
            return await self._app.scheduler.next_due()
        never: asyncio.Future[Due] = asyncio.Future()
        return await never

    async def _run(self, work: Coroutine[Any, Any, Result]) -> Result | None:
        """Run the work as one turn. Return None if the user interrupts it, or if it crashes."""
        turn = asyncio.create_task(work)
        self._turn = turn
        with self._busy():
            try:
                await asyncio.wait([turn])
            finally:
                # The program itself may be ending, and the turn's processes must end first.
                if turn.cancel():
                    await asyncio.wait([turn])
                self._turn = None
        if turn.cancelled():
            self._app.console.show(Note("Interrupted.", "warning"))
        if self._stopped_loops:
            self._app.console.show(Note(self._stopped_loops, "warning"))
            self._stopped_loops = ""
        if turn.cancelled():
            return None
        error = turn.exception()
        if error:
            # A bug of ours costs one turn, not the session.
            report_crash(error, self._app.project, self._app.console)
            self.last_failure = 1
            return None
        return turn.result()

    def _recap(self) -> None:
        """Show where the conversation stands, once each time that it is switched."""
        context = self._app.command_context()
        if context.conversation.id == self._recapped_id:
            return
        self._recapped_id = context.conversation.id
        for notice in recap(context):
            self._app.console.show(notice)
