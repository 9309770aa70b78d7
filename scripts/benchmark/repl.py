"""The REPL on a pseudo-terminal: how soon it takes keys, what it costs idle, and how late a job starts."""

import os
import select
import subprocess
import termios
import time
from datetime import UTC, datetime
from typing import Self

from peers.agents import Peer
from peers.scratch import Scratch, write
from peers.server import ScriptedModel

from benchmark import vitals
from benchmark.lab import PROGRAM, Lab, Readings, Trial, model_flags, require, run_ours

PROMPT = "❯"
JOBS, DUE_JOBS = 50, 10
SETTLE_SECONDS, IDLE_SECONDS = 5, 20
DUE_GAP_SECONDS = 1.13  # No multiple of a second, so that each job meets the scheduler in another phase.

_WHERE_IS_THE_CURSOR, _AT_THE_TOP = b"\x1b[6n", b"\x1b[1;1R"


class _Repl:
    def __init__(self, scratch: Scratch, url: str) -> None:
        self._terminal, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self._unread = b""
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [PROGRAM, *model_flags(url)],
            cwd=scratch.project,
            env=scratch.environment | {"TERM": "xterm-256color"},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)

    def type(self, text: str) -> None:
        os.write(self._terminal, text.encode())

    def wait_for(self, text: str) -> None:
        deadline = time.monotonic() + 30
        while text.encode() not in self._unread:
            require(self._read(deadline), f'The REPL never showed "{text}": {self._unread[-500:]!r}')
        self._unread = self._unread.partition(text.encode())[2]

    def idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._read(deadline):
            pass
        require(self.process.poll() is None, f"The REPL exited: {self._unread[-500:]!r}")

    def _read(self, deadline: float) -> bool:
        if (left := deadline - time.monotonic()) <= 0 or not select.select([self._terminal], [], [], left)[0]:
            return False
        try:
            data = os.read(self._terminal, 2**16)
        except OSError:  # Linux's way of saying that the program has gone.
            return False
        if _WHERE_IS_THE_CURSOR in data:
            os.write(self._terminal, _AT_THE_TOP)
        self._unread += data
        return bool(data)


def ready(lab: Lab, agent: Peer) -> Trial:
    """From launch until a key that was pressed at the prompt shows."""
    scratch = lab.scratch()

    def trial() -> Readings:
        with ScriptedModel([]) as model, _Repl(scratch, model.url) as repl:
            repl.wait_for(PROMPT)
            repl.type("§")
            repl.wait_for("§")
            return {"ms": [(time.monotonic() - repl.started) * 1000]}

    return trial


def _schedule(scratch: Scratch, due: list[dict[str, str]]) -> None:
    yearly = [{"prompt": f"job {number}", "cron": "@yearly"} for number in range(JOBS - len(due))]
    write(scratch.project / ".agent/cron.json", {"jobs": due + yearly})
    run_ours(scratch, "cron", "approve", "all")


def jobs(lab: Lab, agent: Peer) -> Trial:
    scratch = lab.scratch()

    def trial() -> Readings:
        _schedule(scratch, [])
        with ScriptedModel([]) as model, _Repl(scratch, model.url) as repl:
            repl.wait_for(PROMPT)
            repl.idle(SETTLE_SECONDS)
            before = vitals.cpu_seconds(repl.process.pid)
            repl.idle(IDLE_SECONDS)
            share = (vitals.cpu_seconds(repl.process.pid) - before) / IDLE_SECONDS
            return {"%": [share * 100], "ms": [max(_delays(scratch, repl))]}

    return trial


def _delays(scratch: Scratch, repl: _Repl) -> list[float]:
    dues = {
        f"/context due{number}.": time.time() + 4 + number * DUE_GAP_SECONDS for number in range(DUE_JOBS)
    }
    _schedule(
        scratch,
        [{"prompt": task, "at": datetime.fromtimestamp(at, UTC).isoformat()} for task, at in dues.items()],
    )
    delays = []
    for task, at in dues.items():
        repl.wait_for(f"→ {task}")
        delays.append((time.time() - at) * 1000)
    return delays
