"""Executes what a tool, command or handler names."""

from collections.abc import Iterable, Mapping

from superagent.core.errors import ConfigError
from superagent.core.host import Host
from superagent.core.project import Project
from superagent.core.secrets import known_secrets
from superagent.hooks.config.keys import NO_OWNER
from superagent.hooks.definitions import NO_VARIABLES, Action, Hook, Program, Request
from superagent.hooks.runners.launcher import Launcher
from superagent.hooks.runners.privacy import get_ready, masked_result, with_masked_listeners
from superagent.hooks.runners.process import run_cold
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.standby_pool import StandbyPool
from superagent.hooks.runners.worker_pool import WorkerPool
from superagent.system.processes import ProcessResult

MODE_VARIABLE = "SUPERAGENT_HOOK_MODE"


class Runners:
    """Runs each action in a worker, a standby or a new process, and owns those that outlive a call."""

    def __init__(self, project: Project, overrides: Mapping[str, str] = NO_VARIABLES) -> None:
        """`overrides` are variables that a test gives to every run."""
        mode = project.env.get(MODE_VARIABLE) or "standby"
        if mode not in ("standby", "process"):
            raise ConfigError(f'{MODE_VARIABLE} is "{mode}". Set it to "process" or "standby", or unset it.')
        self._project = project
        self._overrides = overrides
        self._uses_standbys = mode == "standby"
        self._reaper = Reaper()
        self.launcher = Launcher(project, overrides)
        self.pool = StandbyPool(project, self._reaper, self.launcher)
        self._workers = WorkerPool(project, self._reaper, self.launcher)

    def follow(self, hooks: Iterable[Hook]) -> None:
        """Call this with the active hooks whenever they change. Only they keep a worker between calls."""
        self._workers.follow(hooks)

    def prepare(self, actions: Iterable[Action], host: Host) -> None:
        """Start standbys for the actions that may run next, the most urgent first. No hook's code runs."""
        if not self._uses_standbys:
            return
        programs = []
        for action in actions:
            if isinstance(action, Program) and action.mode in (None, "standby"):
                programs.append(action)
        self.pool.prepare(programs, host.session_id)

    def start_workers(self, actions: Iterable[Action], session_id: str) -> None:
        """Start these actions' workers before their first call. Unlike `prepare`, it runs hooks' code."""
        for action in actions:
            if isinstance(action, Program) and action.mode == "worker":
                self._workers.start_early(action, session_id, self._overrides)

    async def run(self, action: Action, request: Request) -> ProcessResult:
        """Run the action. Every failure is in the result; only cancellation raises."""
        if not request.is_gate:
            return await self._run(action, request)
        with self.pool.paused_for_gate():
            return await self._run(action, request)

    async def close(self) -> None:
        self.pool.empty()
        try:
            await self._workers.close()
        finally:
            await self._reaper.close()

    async def _run(self, action: Action, request: Request) -> ProcessResult:
        if self._overrides:
            request = request._replace(overrides=self._overrides)
        owner = getattr(action, "owner", NO_OWNER)  # Only the actions that run a hook's own code have one.
        if owner is not NO_OWNER:
            problem = get_ready(owner, request, self._project)
            if problem:
                return ProcessResult(failure=problem)
        secrets = known_secrets(self._project)
        if not secrets:
            return await self._run_in_its_mode(action, request)
        result = await self._run_in_its_mode(action, with_masked_listeners(request, secrets))
        return masked_result(result, secrets)

    async def _run_in_its_mode(self, action: Action, request: Request) -> ProcessResult:
        if isinstance(action, Program):
            return await self._run_program(action, request)
        return await action.run(request._replace(run_program=self._run_program))

    async def _run_program(self, program: Program, request: Request) -> ProcessResult:
        result: ProcessResult | None
        if program.mode == "worker":
            result = await self._workers.run(program, request)
        else:
            result = await self.pool.run(program, request)
        if result is None:
            result = await run_cold(program, request, self._project, self.launcher)
        return self.launcher.explain(program, result)
