"""`/ih backtest`: shows what a hook's gates would have done with the calls of past conversations."""

import asyncio
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from superagent.authoring.backtest import report
from superagent.authoring.backtest.checkouts import Checkouts, find_checkouts
from superagent.authoring.backtest.judging import Judge, gates_of
from superagent.authoring.backtest.ledger import Ledger, digest_of
from superagent.authoring.backtest.options import Options
from superagent.authoring.backtest.transcripts import Reading, RecordedCall, list_files
from superagent.authoring.dry_run import DryRunSession, scratch_data_folder
from superagent.core.console import Activity, Note
from superagent.core.errors import SuperagentError
from superagent.core.secrets import known_secrets
from superagent.core.text import clean_json, count
from superagent.hooks.config.values import require_values
from superagent.hooks.definitions import Handler, Hook, Program
from superagent.hooks.engine.journal import mask
from superagent.hooks.hub import HookHub
from superagent.hooks.programs import secrets_of
from superagent.system.git import GitError

MAX_PROCESSES = 16
WORKER_JUDGES = 3  # A worker takes one call at a time, but the next ones are prepared while it answers.
FRAME_SECONDS = 0.1
BATCH_BYTES = 2**17  # Reading this much before judging it is a tenth faster than going line by line.

_SORTED_JSON = json.JSONEncoder(sort_keys=True)


class _Job(NamedTuple):
    position: int
    bytes_read: int  # Up to this call. The reader is further ahead.
    digest: bytes
    call: RecordedCall


class _Progress(NamedTuple):
    calls: int
    bytes_read: int


async def backtest(session: DryRunSession, name: str, options: Options) -> None:
    hub = session.hub
    hook = hub.load(name)
    gates = gates_of(hook)
    require_values(hook.owner, hub.project)
    checkouts = _checkouts(hub)
    reading = Reading(list_files(options.formats, checkouts, options.since), checkouts, options.since)
    try:
        with (
            scratch_data_folder() as data_variables,
            TemporaryDirectory(prefix="superagent-backtest-") as folder,
            closing(Ledger(Path(folder) / "calls.db")) as ledger,
        ):
            async with session.isolated(hook, data_variables) as isolated:
                await _Run(isolated, hook, reading, ledger).judge_all(gates)
            report.show_results(hub, hook, reading, ledger, options)
    except sqlite3.OperationalError as error:
        raise SuperagentError(
            f"The back-test cannot write its temporary file ({error}). Free some space, or set TMPDIR."
        ) from None


def _checkouts(hub: HookHub) -> Checkouts:
    try:
        return find_checkouts(hub.project)
    except GitError as error:
        hub.console.show(Note(f"The project's other worktrees are left out. {error}", "warning"))
        return Checkouts(hub.project, [hub.project.root])


class _Run:
    """Hands each distinct call to the next free judge, as the transcripts are read."""

    def __init__(self, session: DryRunSession, hook: Hook, reading: Reading, ledger: Ledger) -> None:
        self._session = session
        self._project = session.hub.project
        self._reading = reading
        self._ledger = ledger
        self._inherited_secrets = secrets_of(hook.actions, self._project.env)
        self._total_bytes = sum(file.size for file in reading.files)
        self._next_frame = 0.0
        self._label = ""
        self._jobs = self._read_jobs()

    async def judge_all(self, gates: Sequence[Handler]) -> None:
        judges = [Judge(self._session, gates) for _ in range(_concurrency(gates))]
        tasks = [asyncio.create_task(self._work(judge)) for judge in judges]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            self._session.hub.console.show(Activity(self._label, running=False))

    async def _work(self, judge: Judge) -> None:
        for job in self._jobs:
            if isinstance(job, _Progress):
                self._show_progress(job)
                await asyncio.sleep(0)  # Rules never wait, so nothing else would let Ctrl+C through.
                continue
            finding = await judge.judge(job.call)
            if finding is None:
                continue
            args = known_secrets(self._project).mask_json(finding.args)
            reason = finding.reason
            if self._inherited_secrets:
                args, reason = mask([args, reason], self._inherited_secrets)
            self._ledger.add(job.position, job.digest, finding._replace(args=args, reason=reason))

    def _read_jobs(self) -> Iterator[_Job | _Progress]:
        """Yield each call that is new, and the progress whenever it is due to be shown."""
        for batch in self._read_batches():
            for job in batch:
                if time.monotonic() >= self._next_frame:
                    yield _Progress(job.position, job.bytes_read)
                yield job
            if time.monotonic() >= self._next_frame:  # A long stretch may hold no new call.
                yield _Progress(self._ledger.calls, self._reading.bytes_read)

    def _read_batches(self) -> Iterator[list[_Job]]:
        batch = []
        batch_start = 0
        for calls in self._reading.lines():
            for call in calls:
                job = self._job_for(call)
                if job:
                    batch.append(job)
            if self._reading.bytes_read - batch_start >= BATCH_BYTES:
                yield batch
                batch = []
                batch_start = self._reading.bytes_read
        yield batch

    def _job_for(self, call: RecordedCall) -> _Job | None:
        text = _SORTED_JSON.encode([call.name, call.args])
        if call.identity and self._ledger.is_copy(call.identity + text):
            return None
        digest = digest_of(f"{call.by_subagent} {call.agent_name} {call.folder} {text}")
        if not self._ledger.count(digest):
            return None
        if "\\u" in text:  # A transcript can hold what no live call could, such as half a surrogate pair.
            call = RecordedCall(*clean_json(list(call)))
        return _Job(self._ledger.calls, self._reading.bytes_read, digest, call)

    def _show_progress(self, progress: _Progress) -> None:
        self._next_frame = time.monotonic() + FRAME_SECONDS
        fraction = min(progress.bytes_read / max(self._total_bytes, 1), 1)
        label = f"{fraction:.0%} · {count(progress.calls, 'call')}"
        self._session.hub.console.show(Activity(self._label, running=False))
        self._session.hub.console.show(Activity(label, running=True))
        self._label = label


def _concurrency(gates: Sequence[Handler]) -> int:
    """Gates that start a process for each call run side by side. Rules never wait, so they gain nothing."""
    programs = [gate.action for gate in gates if isinstance(gate.action, Program)]
    if any(program.mode != "worker" for program in programs):
        return min(2 * (os.cpu_count() or 1), MAX_PROCESSES)
    if programs:
        return WORKER_JUDGES
    return 1
