"""`standby` mode: starts interpreters while the model thinks, and hands each out once."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from weakref import WeakKeyDictionary

from superagent.core.errors import ConfigError
from superagent.core.project import Project
from superagent.hooks.definitions import Program, Request
from superagent.hooks.programs import base_environment, direct_words, environment, stdin_of, words_of
from superagent.hooks.runners.interpreters import Launch, find_launch
from superagent.hooks.runners.launcher import Launcher
from superagent.hooks.runners.process import run_options
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.standby import Standby
from superagent.system.processes import ProcessResult

MAX_STANDBYS = 8
IDLE_SECONDS = 300.0
# The model request goes out first. If the model answers sooner than this, there is no time to gain.
HEAD_START_SECONDS = 0.02
RETRY_SECONDS = 60.0


class StandbyPool:
    """Keeps at most one standby for each program that may run next."""

    def __init__(self, project: Project, reaper: Reaper, launcher: Launcher) -> None:
        self._launcher = launcher
        self._project = project
        self._reaper = reaper
        self._session_id = ""
        self.standbys: dict[Program, Standby] = {}
        self._wanted: list[Program] = []
        self._queue: list[Program] = []  # The chosen programs that are still to be started.
        self._last_used: WeakKeyDictionary[Program, float] = WeakKeyDictionary()
        self._skip_until: WeakKeyDictionary[Program, float] = WeakKeyDictionary()
        # A Python that ignored PYTHONPATH would run the script at once. So each one is first probed
        # with an empty script, to show that it waits.
        self._probes: dict[Program, Standby] = {}
        self._probed_interpreters: set[tuple[object, ...]] = set()
        self._running_gates = 0
        self._refill_timer: asyncio.TimerHandle | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    def prepare(self, programs: Iterable[Program], session_id: str) -> None:
        """Arrange for these programs, and no others, to have standbys soon."""
        self._wanted = list(programs)
        self._session_id = session_id
        if self._refill_timer is None and (self._wanted or self.standbys):
            self._refill_timer = asyncio.get_running_loop().call_later(HEAD_START_SECONDS, self._refill)

    @contextmanager
    def paused_for_gate(self) -> Iterator[None]:
        """Leave the processor to a gate. Standbys that are starting stay paused until the next `prepare`."""
        self._stop_refilling()
        for standby in self._starting():
            standby.pause()
        self._running_gates += 1
        try:
            yield
        finally:
            self._running_gates -= 1

    async def run(self, program: Program, request: Request) -> ProcessResult | None:
        """Run the program in its standby. Return None if nothing has run, and it must be started cold."""
        # TODO: refill while a slow tool runs, so that the later calls of one response get standbys too.
        self._last_used[program] = time.monotonic()
        standby = self.standbys.pop(program, None)
        if standby is None:
            return None
        env = environment(program, request, self._project)
        same_command = not words_of(request) and _launch_of(program, env) == standby.launch
        is_usable = same_command and standby.can_run_with(env, request.env)
        if not is_usable or self._launcher.is_outdated(program, standby.child):
            standby.discard()
            return None
        return await standby.run(env, stdin_of(request), run_options(program, request))

    def empty(self) -> None:
        """End all standbys."""
        self._stop_refilling()
        if self._idle_timer:
            self._idle_timer.cancel()
        self._discard_all_but([])

    def _stop_refilling(self) -> None:
        if self._refill_timer:
            self._refill_timer.cancel()
        self._refill_timer = None
        self._queue = []

    def _starting(self) -> list[Standby]:
        started = [*self.standbys.values(), *self._probes.values()]
        return [standby for standby in started if not standby.is_ready]

    def _refill(self) -> None:
        self._refill_timer = None
        if self._running_gates:
            return
        chosen = self._choose_programs()
        self._discard_all_but(chosen)
        for standby in self._starting():
            standby.resume()

        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.empty)

        started = self.standbys.keys() | self._probes.keys()
        self._queue = [program for program in chosen if program not in started]
        self._start_queued()

    def _choose_programs(self) -> list[Program]:
        """Prefer those that ran most recently. Those that never ran stay in the order given."""
        unique = dict.fromkeys(self._wanted)
        ranked = sorted(unique, key=lambda program: self._last_used.get(program, 0), reverse=True)
        chosen: list[Program] = []
        for program in ranked:
            if len(chosen) < MAX_STANDBYS and self._is_eligible(program):
                chosen.append(program)
        return chosen

    def _discard_all_but(self, kept: list[Program]) -> None:
        """A standby that has died is discarded in any case."""
        for group in (self.standbys, self._probes):
            for program, standby in list(group.items()):
                if program not in kept or standby.child.exited.done():
                    del group[program]
                    standby.discard()

    def _is_eligible(self, program: Program) -> bool:
        if program in self.standbys:
            return True
        if self._skip_until.get(program, 0) > time.monotonic():
            return False
        try:
            env = base_environment(program, self._session_id, self._project)
        except ConfigError:  # The config store cannot be read, which the run itself reports.
            return False
        if _launch_of(program, env) is None:
            self._skip_for_now(program)
            return False
        return True

    def _skip_for_now(self, program: Program) -> None:
        self._skip_until[program] = time.monotonic() + RETRY_SECONDS

    def _start_queued(self) -> None:
        """Start no more at once than there are cores, so that the first are ready early."""
        while self._queue and len(self._starting()) < (os.cpu_count() or 1):
            program = self._queue.pop(0)
            try:
                self._start(program)
            except (OSError, ValueError, ConfigError):
                self._skip_for_now(program)

    def _start(self, program: Program) -> None:
        env = base_environment(program, self._session_id, self._project)
        launch = _launch_of(program, env)
        if launch is None:
            return
        if self._launcher.needs_placeholders(program):  # They would stay for as long as it waits.
            self._skip_for_now(program)
            return
        on_settled = partial(self._on_settled, program)
        start = partial(self._launcher.start, program)
        if launch.language == "python" and launch.interpreter not in self._probed_interpreters:
            probe = launch.with_empty_script()
            self._probes[program] = Standby(probe, start, env, self._reaper, on_settled)
        else:
            self.standbys[program] = Standby(launch, start, env, self._reaper, on_settled)

    def _on_settled(self, program: Program, standby: Standby) -> None:
        standby.resume()
        if not standby.is_ready:
            self._skip_for_now(program)
        if self._probes.get(program) is standby:
            self._probes.pop(program).discard()
            if standby.is_ready:
                self._probed_interpreters.add(standby.launch.interpreter)
                self._queue.insert(0, program)
        elif not standby.is_ready:
            self.standbys.pop(program).discard()
        if not self._running_gates:
            self._start_queued()


def _launch_of(program: Program, env: Mapping[str, str]) -> Launch | None:
    words = direct_words(program, env)
    if not words:
        return None
    return find_launch(words, program.cwd, env)
