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
    """Run the work to its end. After a signal it cleans up, and then KeyboardInterrupt is raised."""
    gc.freeze()  # What was imported stays to the end, so no collection need look at it.
    try:
        return asyncio.run(_cancel_on_signal(work))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _cancel_on_signal(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.get_running_loop()
    task = asyncio.current_task()
    assert task
    loop.add_signal_handler(signal.SIGINT, task.cancel)
    loop.add_signal_handler(signal.SIGTERM, task.cancel)
    # Under nohup the hang-up is ignored, and should stay so.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        loop.add_signal_handler(signal.SIGHUP, task.cancel)
    loop.call_later(STARTING_SECONDS, gc.set_threshold, RUNNING_GC_THRESHOLD)
    return await work
