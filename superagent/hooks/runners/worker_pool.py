"""`worker` mode: one worker for each command of a hook, started on first use and replaced when it must be."""

import asyncio
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.hooks.definitions import Hook, Program, Request
from superagent.hooks.programs import base_environment, private_variables
from superagent.hooks.runners.launcher import Launcher
from superagent.hooks.runners.process import run_options, start_program
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.worker import Worker
from superagent.hooks.runners.worker_call import WorkerCall
from superagent.system.processes import ProcessResult, not_started


class WorkerKey(NamedTuple):
    """Entries that agree on all of this share a worker."""

    command: str | tuple[str, ...]
    cwd: Path
    env: frozenset[tuple[str, str]]


class _Turn(NamedTuple):
    """A call in the queue for a worker."""

    program: Program
    call: WorkerCall
    over: asyncio.Future[None]  # It is cancelled when the caller stops waiting.


@dataclass(eq=False)
class WorkerSlot:
    """Holds the current worker for a command, and the calls that wait for it."""

    worker: Worker | None = None
    config: dict[str, str] = field(default_factory=dict)  # What its worker was started with.
    queue: deque[_Turn] = field(default_factory=deque)
    sender: asyncio.Task[None] | None = None  # It runs until the queue is empty.

    async def close_when_idle(self) -> None:
        if self.sender:
            await asyncio.wait([self.sender])
        if self.worker:
            await self.worker.close()


class WorkerPool:
    """Keeps the workers of the active hooks."""

    def __init__(self, project: Project, reaper: Reaper, launcher: Launcher) -> None:
        self._launcher = launcher
        self._project = project
        self._reaper = reaper
        self._slots: dict[Program, WorkerSlot] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def follow(self, hooks: Iterable[Hook]) -> None:
        """Keep workers only for these hooks. A reloaded hook has new programs, and so gets new workers."""
        previous = self._slots
        self._slots = {}
        for hook in hooks:
            self._slots |= _assign_slots(hook, previous)
        unused = set(previous.values()) - set(self._slots.values())
        for slot in unused:
            self._retire(slot)

    async def run(self, program: Program, request: Request) -> ProcessResult:
        """Send the request to the program's worker, which is started first if necessary."""
        slot = self._slots.get(program) or WorkerSlot()
        turn = _Turn(program, WorkerCall(request, run_options(program, request)), asyncio.Future())
        slot.queue.append(turn)
        if slot.sender is None or slot.sender.done():
            slot.sender = asyncio.create_task(self._send_queue(slot))
        try:
            await turn.over
            return turn.call.result()
        except asyncio.CancelledError:
            if slot.worker:
                slot.worker.interrupt(turn.call)
            raise
        finally:
            if self._slots.get(program) is not slot:  # Its hook is not active, or not any more.
                self._retire(slot)

    def start_early(self, program: Program, session_id: str, overrides: Mapping[str, str]) -> None:
        """Start an active hook's worker before its first call. That call reports it if this fails."""
        slot = self._slots[program]
        if slot.worker is None:
            with suppress(OSError, ValueError):
                slot.worker = self._start(program, session_id, overrides)
                slot.config = private_variables(program, self._project, overrides)

    async def close(self) -> None:
        workers = {slot.worker for slot in self._slots.values() if slot.worker}
        await asyncio.gather(*self._closing, *(worker.close() for worker in workers))

    async def _send_queue(self, slot: WorkerSlot) -> None:
        """Send each call as soon as the last is answered, so the worker is busy while the callers go on."""
        while slot.queue:
            turn = slot.queue.popleft()
            try:
                await self._send(slot, turn)
            except Exception as error:
                if not turn.over.cancelled():
                    turn.over.set_exception(error)
            if not turn.over.done():
                turn.over.set_result(None)

    async def _send(self, slot: WorkerSlot, turn: _Turn) -> None:
        program, call, over = turn
        if program.owner.keys:
            await self._close_if_outdated(slot, program, call.request)
        if slot.worker and self._launcher.is_outdated(program, slot.worker.child):
            await slot.worker.close()
        if over.cancelled():
            return
        if slot.worker is None or not slot.worker.is_usable():
            try:
                slot.worker = self._start(program, call.request.host.session_id, call.request.overrides)
            except (OSError, ValueError) as error:
                call.outcome.set_result(not_started(error).failure)
                return
        await slot.worker.ask(call)

    async def _close_if_outdated(self, slot: WorkerSlot, program: Program, request: Request) -> None:
        """A process cannot be given new variables, so a changed config value needs a new worker."""
        config = private_variables(program, self._project, request.overrides)
        if slot.worker and config != slot.config:
            await slot.worker.close()
        slot.config = config

    def _start(self, program: Program, session_id: str, overrides: Mapping[str, str]) -> Worker:
        env = base_environment(program, session_id, self._project, overrides=overrides)
        child = start_program(program, env, self._launcher)
        self._reaper.adopt(child)
        return Worker(child, known_secrets(self._project))

    def _retire(self, slot: WorkerSlot) -> None:
        if slot.worker:
            task = asyncio.create_task(slot.close_when_idle())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)


def _assign_slots(hook: Hook, previous: dict[Program, WorkerSlot]) -> dict[Program, WorkerSlot]:
    """Give each of the hook's worker programs a slot: the one that it had before, if any."""
    slots = {}
    shared: dict[WorkerKey, WorkerSlot] = {}
    for action in hook.actions:
        if not isinstance(action, Program) or action.mode != "worker":
            continue
        key = WorkerKey(action.command, action.cwd, frozenset(action.env.items()))
        if key not in shared:
            shared[key] = previous.get(action) or WorkerSlot()
        slots[action] = shared[key]
    return slots
