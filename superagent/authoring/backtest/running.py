"""`/ih backtest`: shows what a hook's gates would have done with the calls of past conversations."""

import asyncio
import os
import sqlite3
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from superagent.authoring.backtest import report
from superagent.authoring.backtest.checkouts import find_roots
from superagent.authoring.backtest.judging import SESSION_ID, Judge, gates_of
from superagent.authoring.backtest.ledger import Ledger
from superagent.authoring.backtest.messages import Batch, Job, Order
from superagent.authoring.backtest.options import Options
from superagent.authoring.backtest.reader import Reader, start_reader
from superagent.authoring.dry_run import DryRunSession, scratch_data_folder
from superagent.core.console import Activity, Note
from superagent.core.errors import SuperagentError
from superagent.core.secrets import known_secrets
from superagent.core.text import count
from superagent.hooks.config.values import require_values
from superagent.hooks.definitions import Handler, Hook, Program
from superagent.hooks.engine.journal import mask
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import secrets_of
from superagent.system.git import GitError

MAX_PROCESSES = 16
WORKER_JUDGES = 3  # A worker takes one call at a time, but the next ones are prepared while it answers.
FRAME_SECONDS = 0.1
BAR_WIDTH = 20


async def backtest(session: DryRunSession, name: str, options: Options) -> None:
    hub = session.hub
    hook = hub.load(name)
    gates = gates_of(hook)
    require_values(hook.owner, hub.project)
    roots = _checkout_roots(hub)
    try:
        with (
            scratch_data_folder() as data_variables,
            TemporaryDirectory(prefix="superagent-backtest-") as folder,
            closing(Ledger(Path(folder, "findings.db"))) as ledger,
        ):
            order = Order(
                project=hub.project,
                roots=roots,
                formats=[transcript_format.__name__ for transcript_format in options.formats],
                since=options.since,
                counts_file=Path(folder, "counts.db"),
                derive=any(isinstance(gate.action, Program) for gate in gates),
            )
            async with start_reader(order) as reader, session.isolated(hook, data_variables) as isolated:
                await _Run(isolated, hook, reader, ledger).judge_all(gates)
            ledger.use_counts(order.counts_file)
            report.show_results(hub, hook, reader.summary, ledger, options)
    except sqlite3.OperationalError as error:
        raise SuperagentError(
            f"The back-test cannot write its temporary file ({error}). Free some space, or set TMPDIR."
        ) from None


def _checkout_roots(hub: HookHub) -> list[Path]:
    try:
        return find_roots(hub.project)
    except GitError as error:
        hub.console.show(Note(f"The project's other worktrees are left out. {error}", "warning"))
        return [hub.project.root]


class _Run:
    """Hands each distinct call to the next free judge, as the transcripts are read."""

    def __init__(self, session: DryRunSession, hook: Hook, reader: Reader, ledger: Ledger) -> None:
        self._session = session
        self._project = session.hub.project
        self._reader = reader
        self._ledger = ledger
        self._inherited_secrets = secrets_of(hook.actions, self._project.env)
        self._next_frame = 0.0
        self._label = ""
        self._jobs: deque[Job] = deque()
        self._latest: Job | Batch = Batch([], position=0, fraction=0)  # What the progress shows.
        self._receiving = asyncio.Lock()

    async def judge_all(self, gates: Sequence[Handler]) -> None:
        judges = [Judge(self._session, gates) for _ in range(_concurrency(gates))]
        # Workers get ready while the reader does.
        self._session.runners.start_workers([gate.action for gate in gates], SESSION_ID)
        tasks = [asyncio.create_task(self._work(judge)) for judge in judges]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._show_bar(running=False)

    async def _work(self, judge: Judge) -> None:
        while await self._has_job():
            job = self._jobs.popleft()
            self._latest = job
            finding = await judge.judge(job.call, job.derived)
            if finding is None:
                continue
            args = known_secrets(self._project).mask_json(finding.args)
            reason = finding.reason
            if self._inherited_secrets:
                args, reason = mask([args, reason], self._inherited_secrets)
            self._ledger.add(job.position, job.digest, finding._replace(args=args, reason=reason))

    async def _has_job(self) -> bool:
        """Wait until a job is ready. Return False when there are no more."""
        if self._show_progress_if_due():
            await asyncio.sleep(0)  # Rules never wait, so nothing else would let Ctrl+C through.
        if self._jobs:
            return True
        async with self._receiving:
            while not self._jobs:
                batch = await self._reader.next_batch()
                if batch is None:
                    return False
                self._jobs.extend(batch.jobs)
                if not batch.jobs:
                    self._latest = batch
                    self._show_progress_if_due()
        return True

    def _show_progress_if_due(self) -> bool:
        if time.monotonic() < self._next_frame:
            return False
        self._next_frame = time.monotonic() + FRAME_SECONDS
        self._show_bar(running=False)
        self._label = _progress_bar(self._latest.fraction, self._latest.position)
        self._show_bar(running=True)
        return True

    def _show_bar(self, *, running: bool) -> None:
        self._session.hub.console.show(Activity(self._label, running, is_progress_bar=True))


def _progress_bar(fraction: float, calls: int) -> str:
    bar = ("#" * int(fraction * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
    return f"[{bar}] {fraction:.0%} · {count(calls, 'call')}"


def _concurrency(gates: Sequence[Handler]) -> int:
    """Gates that start a process for each call run side by side. Rules never wait, so they gain nothing."""
    programs = [gate.action for gate in gates if isinstance(gate.action, Program)]
    if any(program.mode != "worker" for program in programs):
        return min(2 * (os.cpu_count() or 1), MAX_PROCESSES)
    if programs:
        return WORKER_JUDGES
    return 1
