"""`worker` mode: one worker for each command of a hook, started on first use and replaced when it must be."""

import asyncio
from collections.abc import Iterable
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


@dataclass(eq=False)
class WorkerSlot:
    """Holds the current worker for a command, and lets one call at a time use it."""

    worker: Worker | None = None
    config: dict[str, str] = field(default_factory=dict)  # What its worker was started with.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def close_when_idle(self) -> None:
        async with self.lock:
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
        call = WorkerCall(request, run_options(program, request))
        try:
            async with slot.lock:
                if program.owner.keys:
                    await self._close_if_outdated(slot, program, request)
                if slot.worker and self._launcher.is_outdated(program, slot.worker.child):
                    await slot.worker.close()
                if slot.worker is None or not slot.worker.is_usable():
                    try:
                        slot.worker = self._start(program, request)
                    except (OSError, ValueError) as error:
                        return not_started(error)
                await slot.worker.ask(call)
            await asyncio.sleep(0)  # A waiting call is sent first, so the worker is busy while we go on.
            return call.result()
        finally:
            if self._slots.get(program) is not slot:  # Its hook is not active, or not any more.
                self._retire(slot)

    async def close(self) -> None:
        workers = {slot.worker for slot in self._slots.values() if slot.worker}
        await asyncio.gather(*self._closing, *(worker.close() for worker in workers))

    async def _close_if_outdated(self, slot: WorkerSlot, program: Program, request: Request) -> None:
        """A process cannot be given new variables, so a changed config value needs a new worker."""
        config = private_variables(program, self._project, request.overrides)
        if slot.worker and config != slot.config:
            await slot.worker.close()
        slot.config = config

    def _start(self, program: Program, request: Request) -> Worker:
        env = base_environment(program, request.host.session_id, self._project, overrides=request.overrides)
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
