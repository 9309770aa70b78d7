"""`standby` mode: starts interpreters while the model thinks, and hands each out once."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from weakref import WeakKeyDictionary

from superagent.core.project import Project
from superagent.hooks.definitions import Program, Request
from superagent.hooks.programs import direct_words, environment, standing_environment, stdin_of, words_of
from superagent.hooks.runners.interpreters import Launch, find_launch
from superagent.hooks.runners.process import watch_for
from superagent.hooks.runners.reaper import Reaper
from superagent.hooks.runners.standby import Standby
from superagent.system.processes import ProcessResult

MAX_STANDBYS = 8
IDLE_SECONDS = 300.0
# The request leaves first. A model that answers sooner than this leaves no time to gain.
HEAD_START_SECONDS = 0.02
RETRY_SECONDS = 60.0


class StandbyPool:
    def __init__(self, project: Project, reaper: Reaper) -> None:
        self._project, self._reaper = project, reaper
        self.standbys: dict[Program, Standby] = {}
        self._wanted: list[Program] = []
        self._queue: list[Program] = []  # Those of the wanted that are still to be started.
        self._session_id = ""
        self._last_used: WeakKeyDictionary[Program, float] = WeakKeyDictionary()
        self._passed_over: WeakKeyDictionary[Program, float] = WeakKeyDictionary()  # Until when.
        self._rehearsed: set[tuple[object, ...]] = set()
        self._rehearsals: dict[Program, Standby] = {}
        self._gates = 0
        self._refill: asyncio.TimerHandle | None = None
        self._expiry: asyncio.TimerHandle | None = None

    def prepare(self, programs: Iterable[Program], session_id: str) -> None:
        self._wanted, self._session_id = list(programs), session_id
        if self._refill is None and (self._wanted or self.standbys):
            self._refill = asyncio.get_running_loop().call_later(HEAD_START_SECONDS, self._choose)

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """While a gate runs nothing is started, and what is starting stands still, until the next request."""
        self._stop_refilling()
        for standby in self._starting():
            standby.pause(True)
        self._gates += 1
        try:
            yield
        finally:
            self._gates -= 1

    async def run(self, program: Program, request: Request) -> ProcessResult | None:
        """None when nothing has run, and the program must be started cold."""
        # TODO: refill while a slow tool runs, so that the later calls of one answer get standbys too.
        self._last_used[program] = time.monotonic()
        if (standby := self.standbys.pop(program, None)) is None:
            return None
        env = environment(program, request, self._project)
        is_current = not words_of(request) and _launch(program, env) == standby.launch
        if not (is_current and standby.can_take(env, request.env)):
            standby.discard()
            return None
        return await standby.run(env, stdin_of(request), watch_for(program, request))

    def empty(self) -> None:
        self._stop_refilling()
        if self._expiry:
            self._expiry.cancel()
        for group in (self.standbys, self._rehearsals):
            while group:
                group.popitem()[1].discard()

    def _stop_refilling(self) -> None:
        if self._refill:
            self._refill.cancel()
        self._refill, self._queue = None, []

    def _starting(self) -> list[Standby]:
        return [each for each in (*self.standbys.values(), *self._rehearsals.values()) if not each.is_ready]

    def _choose(self) -> None:
        self._refill = None
        if self._gates:
            return
        # The sort is stable, so those never used stay in the order given.
        ranked = sorted(dict.fromkeys(self._wanted), key=lambda program: -self._last_used.get(program, 0))
        chosen: list[Program] = []
        for program in ranked:
            if len(chosen) < MAX_STANDBYS and self._is_eligible(program):
                chosen.append(program)
        for group in (self.standbys, self._rehearsals):
            for program, standby in list(group.items()):
                if program not in chosen or standby.child.exited.done():
                    group.pop(program).discard()
        for standby in self._starting():
            standby.pause(False)
        if self._expiry:
            self._expiry.cancel()
        self._expiry = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.empty)
        self._queue = [each for each in chosen if each not in self.standbys and each not in self._rehearsals]
        self._fill()

    def _is_eligible(self, program: Program) -> bool:
        if program in self.standbys:
            return True
        if self._passed_over.get(program, 0) > time.monotonic():
            return False
        if _launch(program, standing_environment(program, self._session_id, self._project)):
            return True
        self._pass_over(program)
        return False

    def _pass_over(self, program: Program) -> None:
        self._passed_over[program] = time.monotonic() + RETRY_SECONDS

    def _fill(self) -> None:
        """No more at once than there are cores, so that the first are ready early."""
        while self._queue and len(self._starting()) < (os.cpu_count() or 1):
            program = self._queue.pop(0)
            try:
                self._start(program)
            except (OSError, ValueError):
                self._pass_over(program)

    def _start(self, program: Program) -> None:
        env = standing_environment(program, self._session_id, self._project)
        if (launch := _launch(program, env)) is None:
            return
        group = self.standbys
        # A Python that ignored PYTHONPATH would run the script at once, so it first shows that it waits.
        if launch.language == "python" and launch.interpreter not in self._rehearsed:
            group, launch = self._rehearsals, launch.rehearsal()
        group[program] = Standby(launch, program.cwd, env, self._reaper, partial(self._settled, program))

    def _settled(self, program: Program, standby: Standby) -> None:
        standby.pause(False)
        if not standby.is_ready:
            self._pass_over(program)
        if self._rehearsals.get(program) is standby:
            self._rehearsals.pop(program).discard()
            if standby.is_ready:
                self._rehearsed.add(standby.launch.interpreter)
                self._queue.insert(0, program)
        elif not standby.is_ready:
            self.standbys.pop(program).discard()
        if not self._gates:
            self._fill()


def _launch(program: Program, env: Mapping[str, str]) -> Launch | None:
    words = direct_words(program, env)
    return find_launch(words, program.cwd, env) if words else None
