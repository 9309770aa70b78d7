"""Async handlers under `ih fire`. The agent waits for this process, so they run in one of their own."""

import asyncio
import os

from superagent.hooks.definitions import Handler
from superagent.hooks.engine.engine import Engine
from superagent.hooks.events import EventContext
from superagent.hooks.hub import HookHub
from superagent.hooks.runners import Runners


class DeferredHandlers:
    def __init__(self, hub: HookHub) -> None:
        self.journal, self.console = hub.journal, hub.console
        self._deferred: list[tuple[Handler, EventContext]] = []
        hub.defer_async_handlers(lambda handler, event: self._deferred.append((handler, event)))

    def run_deferred_detached(self) -> None:
        """Call it when the reply is written and the event loop has ended."""
        if not self._deferred:
            return
        waiting, detached = os.pipe()
        if os.fork():
            # An agent may end our process group once we exit, so the child must have left it by then.
            os.close(detached)
            os.read(waiting, 1)
            os.close(waiting)
            return
        try:
            os.setsid()
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(nowhere, stream)
            os.close(detached)
            asyncio.run(self._run_deferred())
        finally:
            os._exit(0)

    async def _run_deferred(self) -> None:
        engine = Engine(Runners(self._deferred[0][1].project), self.journal, self.console)
        for asking in asyncio.as_completed([engine.ask(*each) for each in self._deferred]):
            engine.record(await asking)
        await engine.runners.close()
