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
from superagent.schedule.run_log import RunLog
from superagent.schedule.runs import Due, Ending, Run, ScheduleEntry
from superagent.schedule.stored import RecordFile
from superagent.schedule.timing import At
from superagent.system.storage import make_private_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Jobs:
    def __init__(self, project: Project, folder: Path, clock: Clock, log: RunLog) -> None:
        self._file = CronFile(project, clock)
        self._states = RecordFile(folder / "jobs.json", JobState)
        self._folder, self._clock, self._log = folder, clock, log
        # A run holds its job's lock, which the system frees when the process dies.
        self._held: dict[str, BaseFileLock] = {}
        self._planned_from: object = None
        self._plan: list[Due] = []

    def all(self) -> dict[str, Job]:
        return self._file.read()

    def get(self, job_id: str) -> Job:
        if job := self.all().get(job_id):
            return job
        hint = did_you_mean(job_id, self.all()) or " `superagent cron list` shows the ids."
        raise ConfigError(f'No job has the id "{one_line(job_id)}".{hint}')

    def unapproved(self) -> list[Job]:
        states = self._states.read()
        return [job for job in self.all().values() if not states.get(job.id, JobState()).approves(job)]

    def upcoming(self) -> list[Due]:
        """Cheap while neither file changes."""
        self.log_abandoned_runs()
        jobs, states = self.all(), self._states.read()
        if self._planned_from != (jobs, states):
            dues = (states.get(job.id, JobState()).due(job) for job in jobs.values())
            self._planned_from, self._plan = (jobs, states), [due for due in dues if due]
        return self._plan

    def entries(self) -> list[ScheduleEntry]:
        self.log_abandoned_runs()
        states = self._states.read()
        return [states.get(job.id, JobState()).entry(job) for job in self.all().values()]

    def add(self, job: Job) -> Due | None:
        job = as_stored(job, self._clock.now())
        self.all()  # Nothing is written for a file that cannot be read.
        with self._states.editing() as states:
            state = JobState().approving(job, self._clock.now())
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
        """It takes the job as it was shown, so that an edit made meanwhile is not approved."""
        with self._states.editing() as states:
            states[job.id] = states.get(job.id, JobState()).approving(job, self._clock.now())

    def cancel(self, job: Job) -> None:
        with self._states.editing() as states:
            self._file.remove(job.id)
            states.pop(job.id, None)

    def pause(self, job: Job) -> None:
        with self._states.editing() as states:
            states[job.id] = replace(_approved(states, job), paused=True, triggered=None)

    def resume(self, job: Job) -> None:
        with self._states.editing() as states:
            states[job.id] = _approved(states, job).resumed(job, self._clock.now())

    def trigger(self, job: Job) -> None:
        with self._states.editing() as states:
            states[job.id] = replace(_approved(states, job), triggered=self._clock.now())

    def claim(self, job_id: str, conversation: str) -> Run | None:
        """None when the job was cancelled, changed or taken by another process meanwhile."""
        try:
            with self._states.editing() as states:
                job, state, now = self.all().get(job_id), states.get(job_id, JobState()), self._clock.now()
                due = state.due(job) if job else None
                if not job or not due or due.time > now or not self._hold(job_id):
                    return None
                states[job_id] = state.claiming(job, due.time, now)
        except SuperagentError:
            self._release(job_id)
            raise
        answer = state.answer if state.conversation != conversation else ""
        is_reminder = isinstance(job.timing, At)
        return Run(due, now, job.task, last_answer=answer, condition=job.condition, is_reminder=is_reminder)

    def finish(self, run: Run, ending: Ending) -> str:
        """What the user should hear of it, if anything."""
        try:
            with self._states.editing() as states:
                self._log.append(run.due, run.started, ending)
                was_paused = states.get(run.due.id, JobState()).paused
                state = self._end(states, run.due.id, ending)
        finally:
            self._release(run.due.id)
        if state and state.paused and not was_paused:
            return (
                f"Job {run.due.id} ({run.due.title}) is paused after {MAX_FAILURES} failures in a row. "
                f"Fix the cause, then run: superagent cron resume {run.due.id}"
            )
        return ""

    def log_abandoned_runs(self) -> None:
        """A run whose lock is free has lost its process."""
        for job_id in [key for key, state in self._states.read().items() if state.running is not None]:
            if not self._hold(job_id):
                continue
            try:
                with self._states.editing() as states:
                    state = states.get(job_id, JobState())
                    if state.running is not None:
                        ending = Ending("interrupted", "Its process ended before the run did.")
                        self._log.append(
                            Due(state.running, job_id, "job", state.title), state.last_run, ending
                        )
                        self._end(states, job_id, ending)
            finally:
                self._release(job_id)

    def close(self) -> None:
        for job_id in list(self._held):
            self._release(job_id)

    def _end(self, states: dict[str, JobState], job_id: str, ending: Ending) -> JobState | None:
        if job_id not in states:  # Cancelled during its run.
            return None
        state = states[job_id] = states[job_id].ended(ending)
        # Where the file cannot be edited, the job stays in it and is listed as finished.
        with suppress(SuperagentError):
            if (job := self.all().get(job_id)) and state.approves(job) and state.is_finished(job):
                self._file.remove(job_id)
                del states[job_id]
        return states.get(job_id)

    def _hold(self, job_id: str) -> bool:
        from filelock import FileLock, Timeout

        if job_id in self._held:
            return False
        lock = FileLock(self._folder / "running" / f"{job_id}.lock", mode=0o600)
        try:
            make_private_folder(self._folder / "running")
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise SuperagentError(f"Job {job_id} cannot be claimed ({explain(error)}).") from None
        self._held[job_id] = lock
        return True

    def _release(self, job_id: str) -> None:
        if lock := self._held.pop(job_id, None):
            lock.release()


def _approved(states: dict[str, JobState], job: Job) -> JobState:
    if not (state := states.get(job.id, JobState())).approves(job):
        raise ConfigError(f"Job {job.id} is not approved here. First run: superagent cron approve {job.id}")
    return state
