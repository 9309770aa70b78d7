"""`worker` mode: one worker for each command of a hook, started on first use and replaced when it must be."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from superagent.core.project import Project
from superagent.hooks.definitions import Hook, Program, Request
from superagent.hooks.programs import standing_environment
from superagent.hooks.runners.process import start, watch_for
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.worker import Worker
from superagent.system.processes import ProcessResult, not_started


class WorkerKey(NamedTuple):
    """Entries that agree on all of this share a worker."""

    command: str | tuple[str, ...]
    cwd: Path
    env: frozenset[tuple[str, str]]


@dataclass(eq=False)
class WorkerSlot:
    worker: Worker | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class WorkerPool:
    def __init__(self, project: Project, reaper: Reaper) -> None:
        self._project, self._reaper = project, reaper
        self._posts: dict[Program, WorkerSlot] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    def follow(self, hooks: Iterable[Hook]) -> None:
        """A reloaded hook has new programs, and so gets new workers."""
        old, self._posts = self._posts, {}
        for hook in hooks:
            posts: dict[WorkerKey, WorkerSlot] = {}
            for action in hook.actions:
                if isinstance(action, Program) and action.mode == "worker":
                    recipe = WorkerKey(action.command, action.cwd, frozenset(action.env.items()))
                    self._posts[action] = posts.setdefault(recipe, old.get(action) or WorkerSlot())
        for post in set(old.values()).difference(self._posts.values()):
            self._retire(post)

    async def run(self, program: Program, request: Request) -> ProcessResult:
        post = self._posts.get(program) or WorkerSlot()
        try:
            async with post.turn:
                if post.worker is None or not post.worker.is_usable:
                    try:
                        post.worker = self._start(program, request)
                    except (OSError, ValueError) as error:
                        return not_started(error)
                return await post.worker.ask(request, watch_for(program, request))
        finally:
            if self._posts.get(program) is not post:  # Its hook is not active, or not any more.
                self._retire(post)

    async def close(self) -> None:
        workers = {post.worker for post in self._posts.values() if post.worker}
        await asyncio.gather(*self._retiring, *(worker.close() for worker in workers))

    def _start(self, program: Program, request: Request) -> Worker:
        child = start(program, standing_environment(program, request.host.session_id, self._project))
        self._reaper.adopt(child)
        return Worker(child)

    def _retire(self, post: WorkerSlot) -> None:
        async def retire() -> None:
            async with post.turn:
                if post.worker:
                    await post.worker.close()

        if post.worker:
            task = asyncio.create_task(retire())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)
