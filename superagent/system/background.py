"""Work that nobody waits for, but that gets time to finish at exit."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from superagent.core.console import Console, Note, activity
from superagent.core.errors import SuperagentError
from superagent.core.text import count

GRACE_SECONDS = 10


class Background:
    def __init__(self, console: Console, noun: str) -> None:
        self._console = console
        self._noun = noun
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(self._report_failure(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _report_failure(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except SuperagentError as error:
            self._console.show(Note(str(error), "warning"))

    async def finish(self) -> None:
        if not self._tasks:
            return
        try:
            with activity(self._console, count(len(self._tasks), self._noun)):
                await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
        finally:
            late = [task for task in self._tasks if not task.done()]
            for task in late:
                task.cancel()
            if late:
                self._console.show(Note(f"Ended {count(len(late), self._noun)} at exit.", "warning"))
                await asyncio.wait(late)
