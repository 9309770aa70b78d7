"""Runs a Python hook in the host on a thread of its own, so that one which blocks can be abandoned."""

import asyncio
import inspect
import os
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec, TypeVar

from superagent.core.text import JsonObject, clean
from superagent.hooks.definitions import Request
from superagent.hooks.python.api import HookType
from superagent.hooks.python.classes import HookFile, NoSuchHook
from superagent.hooks.python.coder import Coder
from superagent.hooks.python.printing import Printed, divert
from superagent.system.processes import ProcessResult

RETURNED_FALSE = 2

P = ParamSpec("P")
T = TypeVar("T")
_Ending = tuple[int | None, str]  # An exit code, or why there is none.


@dataclass(frozen=True)
class PythonClass:
    file: HookFile
    name: str
    kind: HookType | None
    caller: str
    root: Path
    timeout: float

    def __str__(self) -> str:
        return f"{os.path.relpath(self.file.path, self.root)} {self.name}".rstrip()

    async def run(self, request: Request) -> ProcessResult:
        os.chdir(self.root)  # Such hooks open files by paths from the project.
        started, stdout, stderr = time.perf_counter(), Printed(), Printed()
        loop = asyncio.new_event_loop()
        loop.set_default_executor(_DaemonThreads())
        task = loop.create_task(
            self._execute(Coder(request.host, self.root, self.caller), request.input, stdout, stderr)
        )
        ended: Future[_Ending] = Future()
        ended.set_running_or_notify_cancel()
        threading.Thread(target=_work, args=(loop, task, ended), daemon=True).start()
        try:
            exit_code, failure = await asyncio.wait_for(asyncio.wrap_future(ended), self.timeout)
        except TimeoutError:
            exit_code, failure = None, f"timed out after {self.timeout:g} s"
        finally:
            with suppress(RuntimeError):  # Its loop has closed already.
                loop.call_soon_threadsafe(task.cancel)
        printed = clean(stdout.getvalue()), clean(stderr.getvalue())
        return ProcessResult(exit_code, *printed, time.perf_counter() - started, failure)

    async def _execute(self, coder: Coder, metadata: JsonObject, stdout: Printed, stderr: Printed) -> _Ending:
        divert(stdout, stderr)
        try:
            answer = self.file.find(self.name, self.kind).execute(coder, metadata)
            returned = await answer if inspect.isawaitable(answer) else answer
        except NoSuchHook as error:
            return None, f"did not start ({error})"
        except BaseException as error:  # SystemExit too: a hook must not end the host.
            frames = traceback.extract_tb(error.__traceback__)
            files = self.file.package.files
            own = [frame for frame in frames if frame.filename in files]
            told = "".join(traceback.format_list(own) + traceback.format_exception_only(error))
            stderr.write(told.replace(f"{self.file.package.name}.", ""))
            return 1, ""
        return RETURNED_FALSE if returned is False else 0, ""


class _DaemonThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread`. Python waits at exit for a pool's threads, even those of an abandoned hook."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        outcome: Future[T] = Future()

        def work() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(function(*args, **kwargs))
                except BaseException as error:
                    outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return outcome


def _work(loop: asyncio.AbstractEventLoop, task: asyncio.Task[_Ending], ended: Future[_Ending]) -> None:
    with asyncio.Runner(loop_factory=lambda: loop), suppress(asyncio.CancelledError):
        ended.set_result(loop.run_until_complete(task))
