"""Runs the one asyncio loop, and turns the signals that end a program into cancellation."""

import asyncio
import gc
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

STARTING_SECONDS = 2
RUNNING_GC_THRESHOLD = 2_000


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Raises KeyboardInterrupt once the work has cleaned up after a signal."""

    async def main() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup the hang-up is ignored, and should stay so.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, task.cancel)
        loop.call_later(STARTING_SECONDS, gc.set_threshold, RUNNING_GC_THRESHOLD)
        return await work

    gc.freeze()  # What was imported stays to the end, so no collection need look at it.
    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
