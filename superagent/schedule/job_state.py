"""What this machine knows about one job, and when that makes it due."""

from dataclasses import replace
from typing import Self

from superagent.core.frozen import frozen
from superagent.core.text import cut_middle
from superagent.schedule.cron_file import Job
from superagent.schedule.runs import Due, Ending, ScheduleEntry
from superagent.schedule.timing import At, Every

MAX_FAILURES = 5
KEPT_ANSWER_CHARACTERS = 4000


@frozen
class JobState:
    """One job's record in jobs.json. The field names are part of that file's format."""

    approved: str = ""  # The digest of the approved content.
    served: float = 0  # Occurrences up to here are claimed or passed over.
    triggered: float | None = None  # When an extra run was asked for.
    running: float | None = None  # The due time of the run that is under way.
    is_extra: bool = False  # That run was only triggered, so it uses up nothing.
    title: str = ""
    paused: bool = False
    runs: int = 0
    failures: int = 0  # In a row.
    last_run: float = 0
    last_outcome: str = ""
    answer: str = ""
    conversation: str = ""  # The one that holds the answer.

    def approves(self, job: Job) -> bool:
        return self.approved == job.digest

    def is_finished(self, job: Job) -> bool:
        if job.max_runs is not None and self.runs >= job.max_runs:
            return True
        return isinstance(job.timing, At) and self.served > 0

    def due(self, job: Job) -> Due | None:
        """Return the job's next run, or None if it has none."""
        if not self.approves(job) or self.running is not None or self.is_finished(job):
            return None
        times = []
        if self.triggered is not None:
            times.append(self.triggered)
        if not self.paused:
            scheduled = job.timing.after(self.served)
            if scheduled is not None:
                times.append(scheduled)
        if not times:
            return None
        return Due(time=min(times), id=job.id, kind="job", title=job.title)

    def after_approval(self, job: Job, now: float) -> Self:
        if self.approves(job):
            return self
        served = now
        if isinstance(job.timing, At):
            served = 0  # A reminder still runs, even if its time has passed.
        return replace(
            self, approved=job.digest, served=served, triggered=None, runs=0, failures=0, answer=""
        )

    def after_resume(self, job: Job, now: float) -> Self:
        """Skip the runs that were missed during the pause, unless the job is a reminder."""
        served = self.served
        if self.paused and not isinstance(job.timing, At):
            served = now
        return replace(self, paused=False, failures=0, served=served)

    def after_claim(self, job: Job, due: float, now: float) -> Self:
        """Mark the job as running. One run stands for every occurrence so far."""
        scheduled = replace(self, triggered=None).due(job)
        is_extra = scheduled is None or scheduled.time > now
        served = self.served
        if not is_extra:
            latest_occurrence = now
            if isinstance(job.timing, Every):
                # An interval keeps its phase, however late this run starts.
                latest_occurrence -= (now - self.served) % job.timing.seconds
            served = max(served, latest_occurrence)
        return replace(
            self, served=served, triggered=None, running=due, is_extra=is_extra, last_run=now, title=job.title
        )

    def after_run(self, ending: Ending) -> Self:
        state = replace(self, running=None, last_outcome=ending.outcome)
        if ending.outcome == "skipped":
            return replace(state, failures=0)
        if not self.is_extra:
            state = replace(state, runs=self.runs + 1)
        if ending.outcome == "interrupted":
            return state
        if ending.outcome == "failed" or ending.failed:
            failures = self.failures + 1
            paused = self.paused or failures >= MAX_FAILURES
            return replace(state, failures=failures, paused=paused)
        answer = cut_middle(ending.text, KEPT_ANSWER_CHARACTERS)
        return replace(state, failures=0, answer=answer, conversation=ending.conversation)

    def entry(self, job: Job) -> ScheduleEntry:
        due = self.due(job)
        last_outcome = self.last_outcome
        if self.running is not None:
            last_outcome = ""
        return ScheduleEntry(
            id=job.id,
            kind="job",
            task=job.task,
            label=job.label,
            schedule=job.schedule,
            state=self._status(job),
            next_run=due.time if due else None,
            last_run=self.last_run or None,
            last_outcome=last_outcome,
        )

    def _status(self, job: Job) -> str:
        if not self.approves(job):
            return "not approved"
        if self.running is not None:
            return "running"
        if self.is_finished(job):
            return "finished"
        if self.paused:
            return "paused"
        return "active"
