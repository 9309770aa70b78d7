"""What this machine knows about one job, and when that makes it due."""

from dataclasses import dataclass, replace
from typing import Self

from superagent.core.text import cut_middle
from superagent.schedule.cron_file import Job
from superagent.schedule.runs import Due, Ending, ScheduleEntry
from superagent.schedule.timing import At, Every

MAX_FAILURES = 5
KEPT_ANSWER_CHARACTERS = 4000


@dataclass(frozen=True)
class JobState:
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
        if not self.approves(job) or self.running is not None or self.is_finished(job):
            return None
        times = (self.triggered, None if self.paused else job.timing.after(self.served))
        time = min((time for time in times if time is not None), default=None)
        return None if time is None else Due(time, job.id, "job", job.title)

    def approving(self, job: Job, now: float) -> Self:
        if self.approves(job):
            return self
        # A reminder whose time has passed is still owed.
        served = 0 if isinstance(job.timing, At) else now
        return replace(
            self, approved=job.digest, served=served, triggered=None, runs=0, failures=0, answer=""
        )

    def resumed(self, job: Job, now: float) -> Self:
        is_owed = isinstance(job.timing, At) or not self.paused
        return replace(self, paused=False, failures=0, served=self.served if is_owed else now)

    def claiming(self, job: Job, due: float, now: float) -> Self:
        """One run serves every occurrence so far. An interval keeps its phase."""
        phase = (now - self.served) % job.timing.seconds if isinstance(job.timing, Every) else 0
        regular = replace(self, triggered=None).due(job)
        is_extra = regular is None or regular.time > now
        served = self.served if is_extra else max(self.served, now - phase)
        return replace(
            self, served=served, triggered=None, running=due, is_extra=is_extra, last_run=now, title=job.title
        )

    def ended(self, ending: Ending) -> Self:
        state = replace(self, running=None, last_outcome=ending.outcome)
        if ending.outcome == "skipped":
            return replace(state, failures=0)
        state = replace(state, runs=self.runs + (not self.is_extra))
        if ending.outcome == "interrupted":
            return state
        if ending.outcome == "failed" or ending.failed:
            failures = self.failures + 1
            return replace(state, failures=failures, paused=self.paused or failures >= MAX_FAILURES)
        answer = cut_middle(ending.text, KEPT_ANSWER_CHARACTERS)
        return replace(state, failures=0, answer=answer, conversation=ending.conversation)

    def entry(self, job: Job) -> ScheduleEntry:
        due = self.due(job)
        last = (self.last_run or None, "" if self.running is not None else self.last_outcome)
        return ScheduleEntry(
            job.id, "job", job.task, job.label, job.schedule, self._word(job), due and due.time, *last
        )

    def _word(self, job: Job) -> str:
        if not self.approves(job):
            return "not approved"
        if self.running is not None:
            return "running"
        if self.is_finished(job):
            return "finished"
        return "paused" if self.paused else "active"
