"""A project's jobs on this machine: approvals, claims and run state, shared by all its processes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from superagent.core.errors import ConfigError, SuperagentError, did_you_mean, explain
from superagent.core.project import Project
from superagent.core.text import one_line
from superagent.schedule.clock import Clock
from superagent.schedule.cron_file import CronFile, Job, as_stored
from superagent.schedule.job_state import MAX_FAILURES, JobState
from superagent.schedule.record_file import RecordFile
from superagent.schedule.run_log import RunLog
from superagent.schedule.runs import Due, Ending, Run, ScheduleEntry
from superagent.schedule.timing import At
from superagent.schedule.unseen_runs import UnseenRuns
from superagent.system.storage import make_private_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Jobs:
    def __init__(self, project: Project, folder: Path, clock: Clock, log: RunLog) -> None:
        self._file = CronFile(project, clock)
        self._states = RecordFile(folder / "jobs.json", JobState)
        self._locks_folder = folder / "running"
        self._clock = clock
        self._log = log
        self.unseen = UnseenRuns(folder)
        # A run holds its job's lock, which the system frees when the process dies.
        self._locks: dict[str, BaseFileLock] = {}
        self._upcoming: list[Due] = []
        self._upcoming_key: object = None  # The jobs and states that `_upcoming` was computed from.

    def all(self) -> dict[str, Job]:
        return self._file.read()

    def get(self, job_id: str) -> Job:
        job = self.all().get(job_id)
        if job:
            return job
        hint = did_you_mean(job_id, self.all()) or " `superagent cron list` shows the ids."
        raise ConfigError(f'No job has the id "{one_line(job_id)}".{hint}')

    def unapproved(self) -> list[Job]:
        states = self._states.read()
        return [job for job in self.all().values() if not states.get(job.id, JobState()).approves(job)]

    def upcoming(self) -> list[Due]:
        """Return the next run of each job that has one. This is cheap while neither file changes."""
        self.log_abandoned_runs()
        jobs = self.all()
        states = self._states.read()
        if self._upcoming_key != (jobs, states):
            dues = [states.get(job.id, JobState()).due(job) for job in jobs.values()]
            self._upcoming = [due for due in dues if due]
            self._upcoming_key = (jobs, states)
        return self._upcoming

    def entries(self) -> list[ScheduleEntry]:
        self.log_abandoned_runs()
        states = self._states.read()
        return [states.get(job.id, JobState()).entry(job) for job in self.all().values()]

    def add(self, job: Job) -> Due | None:
        """Store and approve a new job, and return its first run."""
        job = as_stored(job, self._clock.now())
        self.all()  # Nothing is written for a file that cannot be read.
        with self._states.editing() as states:
            state = JobState().after_approval(job, self._clock.now())
            # The approval goes first: without it, a crash or a full disk would leave a job that never runs.
            self._states.save(states | {job.id: state})
            try:
                self._file.add(job)
            except SuperagentError:
                with suppress(SuperagentError):
                    self._states.save(states)
                raise
            states[job.id] = state
        return state.due(job)

    def approve(self, job: Job) -> None:
        """Approve the job as it was shown, so that an edit made meanwhile is not approved."""
        with self._states.editing() as states:
            state = states.get(job.id, JobState())
            states[job.id] = state.after_approval(job, self._clock.now())

    def cancel(self, job: Job) -> None:
        with self._states.editing() as states:
            self._file.remove(job.id)
            states.pop(job.id, None)

    def pause(self, job: Job) -> None:
        with self._states.editing() as states:
            state = _approved_state(states, job)
            states[job.id] = replace(state, paused=True, triggered=None)

    def resume(self, job: Job) -> None:
        with self._states.editing() as states:
            state = _approved_state(states, job)
            states[job.id] = state.after_resume(job, self._clock.now())

    def trigger(self, job: Job) -> None:
        """Ask for one extra run, now."""
        with self._states.editing() as states:
            state = _approved_state(states, job)
            states[job.id] = replace(state, triggered=self._clock.now())

    def claim(self, job_id: str, conversation: str) -> Run | None:
        """Start a run. Return None if the job was cancelled, changed or taken by another process."""
        try:
            with self._states.editing() as states:
                job = self.all().get(job_id)
                if job is None:
                    return None
                state = states.get(job_id, JobState())
                now = self._clock.now()
                due = state.due(job)
                if due is None or due.time > now:
                    return None
                if not self._try_lock(job_id):
                    return None
                states[job_id] = state.after_claim(job, due.time, now)
        except SuperagentError:
            self._release(job_id)
            raise
        last_answer = state.answer
        if state.conversation == conversation:
            last_answer = ""
        return Run(
            due=due,
            started=now,
            task=job.task,
            last_answer=last_answer,
            condition=job.condition,
            is_reminder=isinstance(job.timing, At),
        )

    def finish(self, run: Run, ending: Ending) -> str:
        """Record how a run ended, and return a warning for the user, or "" if there is none."""
        try:
            with self._states.editing() as states:
                self._log.append(run.due, run.started, ending)
                was_paused = states.get(run.due.id, JobState()).paused
                state = self._record_ending(states, run.due.id, ending)
        finally:
            self._release(run.due.id)
        if state and state.paused and not was_paused:
            return (
                f"Job {run.due.id} ({run.due.title}) is paused after {MAX_FAILURES} failures in a row. "
                f"Fix the cause, then run: superagent cron resume {run.due.id}"
            )
        return ""

    def log_abandoned_runs(self) -> None:
        """Log as interrupted each run whose lock is free, which means that its process has died."""
        running = [job_id for job_id, state in self._states.read().items() if state.running is not None]
        for job_id in running:
            if not self._try_lock(job_id):
                continue
            try:
                self._log_abandoned_run(job_id)
            finally:
                self._release(job_id)

    def _log_abandoned_run(self, job_id: str) -> None:
        with self._states.editing() as states:
            state = states.get(job_id, JobState())
            if state.running is None:  # It ended normally just before we took the lock.
                return
            due = Due(time=state.running, id=job_id, kind="job", title=state.title)
            ending = Ending("interrupted", "Its process ended before the run did.")
            self._log.append(due, state.last_run, ending)
            self._record_ending(states, job_id, ending)
        with suppress(SuperagentError):  # It is in the log, and a damaged reminder must not hold up the jobs.
            self.unseen.add(due, ending)

    def close(self) -> None:
        for job_id in list(self._locks):
            self._release(job_id)

    def _record_ending(self, states: dict[str, JobState], job_id: str, ending: Ending) -> JobState | None:
        """Update the job's state, and remove the job after its last run. Return None if it is gone."""
        if job_id not in states:  # Cancelled during its run.
            return None
        state = states[job_id].after_run(ending)
        states[job_id] = state
        # Where the file cannot be edited, the job stays in it and is listed as finished.
        with suppress(SuperagentError):
            job = self.all().get(job_id)
            if job and state.approves(job) and state.is_finished(job):
                self._file.remove(job_id)
                del states[job_id]
        return states.get(job_id)

    def _try_lock(self, job_id: str) -> bool:
        from filelock import FileLock, Timeout

        if job_id in self._locks:
            return False
        lock = FileLock(self._locks_folder / f"{job_id}.lock", mode=0o600)
        try:
            make_private_folder(self._locks_folder)
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise SuperagentError(f"Job {job_id} cannot be claimed ({explain(error)}).") from None
        self._locks[job_id] = lock
        return True

    def _release(self, job_id: str) -> None:
        lock = self._locks.pop(job_id, None)
        if lock:
            lock.release()


def _approved_state(states: dict[str, JobState], job: Job) -> JobState:
    state = states.get(job.id, JobState())
    if not state.approves(job):
        raise ConfigError(f"Job {job.id} is not approved here. First run: superagent cron approve {job.id}")
    return state
