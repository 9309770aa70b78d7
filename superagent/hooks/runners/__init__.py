"""Executes what a tool, command or handler names."""

import os
from collections.abc import Iterable
from contextlib import nullcontext

from superagent.core.errors import ConfigError
from superagent.core.host import Host
from superagent.core.project import Project
from superagent.hooks.definitions import Action, Hook, Program, Request
from superagent.hooks.runners.process import run_cold
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.standby_pool import StandbyPool
from superagent.hooks.runners.worker_pool import WorkerPool
from superagent.system.processes import ProcessResult

MODE_VARIABLE = "SUPERAGENT_HOOK_MODE"


class Runners:
    def __init__(self, project: Project) -> None:
        mode = os.environ.get(MODE_VARIABLE) or "standby"
        if mode not in ("standby", "process"):
            raise ConfigError(f'{MODE_VARIABLE} is "{mode}". Set it to "process" or "standby", or unset it.')
        self._project, self._uses_standbys = project, mode == "standby"
        self._reaper = Reaper()
        self.pool = StandbyPool(project, self._reaper)
        self._workers = WorkerPool(project, self._reaper)

    def follow(self, hooks: Iterable[Hook]) -> None:
        """Name the active hooks whenever they change. Only theirs keep a worker between calls."""
        self._workers.follow(hooks)

    def prepare(self, actions: Iterable[Action], host: Host) -> None:
        """Say, as a model request leaves, what may run next, the most urgent first. No hook's code runs."""
        if self._uses_standbys:
            programs = (action for action in actions if isinstance(action, Program))
            self.pool.prepare((each for each in programs if each.mode in (None, "standby")), host.session_id)

    async def run(self, action: Action, request: Request) -> ProcessResult:
        """Every way of going wrong is in the result; only cancellation raises."""
        with self.pool.giving_way() if request.is_gate else nullcontext():
            if not isinstance(action, Program):
                return await action.run(request)
            if action.mode == "worker":
                return await self._workers.run(action, request)
            return await self.pool.run(action, request) or await run_cold(action, request, self._project)

    async def close(self) -> None:
        self.pool.empty()
        try:
            await self._workers.close()
        finally:
            await self._reaper.close()
