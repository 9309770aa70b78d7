"""Runs a Python hook in the host on a thread of its own, so that one which blocks can be abandoned."""

import asyncio
import inspect
import json
import os
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, ParamSpec, TypeVar

from superagent.core.frozen import frozen
from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.core.text import JsonObject, clean
from superagent.hooks.config.keys import NO_OWNER, Owner
from superagent.hooks.config.values import own_variables
from superagent.hooks.definitions import Request
from superagent.hooks.python.api import HookType
from superagent.hooks.python.classes import HookFile, NoSuchHook
from superagent.hooks.python.coder import Coder, current_coder
from superagent.hooks.python.printing import CapturedStream, capture_output
from superagent.hooks.verdict_forms import near_verdicts, objection_in
from superagent.system.processes import ProcessResult

RETURNED_FALSE = 2

P = ParamSpec("P")
T = TypeVar("T")


class _Outcome(NamedTuple):
    exit_code: int | None
    failure: str = ""  # Why there is no exit code.


@frozen
class PythonClass:
    """The action that calls `execute` on a class in a hook's Python file."""

    file: HookFile
    name: str
    kind: HookType | None
    caller: str
    project: Project
    timeout: float
    owner: Owner = NO_OWNER

    def __str__(self) -> str:
        return f"{os.path.relpath(self.file.path, self.project.root)} {self.name}".rstrip()

    async def run(self, request: Request) -> ProcessResult:
        """Run the hook on an event loop of its own, and report it as if it were a process."""
        os.chdir(self.project.root)  # Such hooks open files by paths from the project.
        started = time.perf_counter()
        stdout = CapturedStream()
        stderr = CapturedStream()
        variables = own_variables(self.owner, self.project, request.overrides)
        known_secrets(self.project).take_from_process()  # The class could read another hook's secret there.
        coder = Coder(request.host, self.project, self.caller, variables)

        loop = asyncio.new_event_loop()
        loop.set_default_executor(_DaemonThreads())
        task = loop.create_task(self._execute(coder, request.input, stdout, stderr))
        finished: Future[_Outcome] = Future()
        finished.set_running_or_notify_cancel()  # So that a time-out cannot cancel it under the thread.
        threading.Thread(target=_run_loop, args=(loop, task, finished), daemon=True).start()
        try:
            outcome = await asyncio.wait_for(asyncio.wrap_future(finished), self.timeout)
        except TimeoutError:
            outcome = _Outcome(None, f"timed out after {self.timeout:g} s")
        finally:
            with suppress(RuntimeError):  # Its loop has closed already.
                loop.call_soon_threadsafe(task.cancel)

        return ProcessResult(
            exit_code=outcome.exit_code,
            stdout=clean(stdout.getvalue()),
            stderr=clean(stderr.getvalue()),
            seconds=time.perf_counter() - started,
            failure=outcome.failure,
        )

    async def _execute(
        self, coder: Coder, metadata: JsonObject, stdout: CapturedStream, stderr: CapturedStream
    ) -> _Outcome:
        capture_output(stdout, stderr)
        current_coder.set(coder)
        try:
            hook = self.file.find(self.name, self.kind)
            result: object = hook.execute(coder, metadata)
            if inspect.isawaitable(result):
                result = await result
        except NoSuchHook as error:
            return _Outcome(None, f"did not start ({error})")
        except BaseException as error:  # SystemExit too: a hook must not end the host.
            stderr.write(self._format_traceback(error))
            return _Outcome(1)
        if result is False:
            return _Outcome(RETURNED_FALSE)
        if isinstance(result, dict) and _is_verdict(result):
            stdout.write(f"\n{json.dumps(result, default=str, skipkeys=True)}\n")
        return _Outcome(0)

    def _format_traceback(self, error: BaseException) -> str:
        """Show only the hook's own frames, and not the name of its private package."""
        package = self.file.package
        frames = traceback.extract_tb(error.__traceback__)
        own_frames = [frame for frame in frames if frame.filename in package.files]
        lines = traceback.format_list(own_frames) + traceback.format_exception_only(error)
        return "".join(lines).replace(f"{package.name}.", "")


def _is_verdict(result: dict[Any, Any]) -> bool:
    """Whether a returned dict is a reply that denies or asks, or was meant as one."""
    named = {str(key): value for key, value in result.items()}
    return objection_in(named) is not None or any(near_verdicts(named))


class _DaemonThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread`. Python waits at exit for a pool's threads, even those of an abandoned hook."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


def _run_loop(
    loop: asyncio.AbstractEventLoop, task: asyncio.Task[_Outcome], finished: Future[_Outcome]
) -> None:
    # On exit, the runner cancels the tasks that the hook left behind and closes the loop.
    with asyncio.Runner(loop_factory=lambda: loop), suppress(asyncio.CancelledError):
        finished.set_result(loop.run_until_complete(task))
