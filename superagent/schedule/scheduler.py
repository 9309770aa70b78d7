"""Says what is due among a project's jobs and a conversation's loops. It runs nothing itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from superagent.core.console import NO_OR_YES, Console, Note, Output
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import Project
from superagent.core.text import count, one_line
from superagent.schedule.clock import Clock, SystemClock, format_local_time

# Every start-up builds a scheduler and few use it, so the stores load on first use.
if TYPE_CHECKING:
    from superagent.schedule.cron_file import Job
    from superagent.schedule.jobs import Jobs
    from superagent.schedule.loops import Loop, Loops
    from superagent.schedule.run_log import RunLog
    from superagent.schedule.runs import Due, Ending, Run, ScheduleEntry

KILL_SWITCHES = ("SUPERAGENT_DISABLE_CRON", "COMMANDCODE_DISABLE_CRON")
# Other processes change the files, and a timer stands still while the machine sleeps.
POLL_SECONDS = 0.5
RETRY_SECONDS = 30
_SYSTEM_CLOCK = SystemClock()

T = TypeVar("T")


def schedules_disabled(env: Mapping[str, str]) -> bool:
    return any(env.get(name, "").strip().lower() in ("1", "true", "yes", "on") for name in KILL_SWITCHES)


class Scheduler:
    def __init__(
        self, project: Project, console: Console, refusal: Callable[[str], str], clock: Clock = _SYSTEM_CLOCK
    ) -> None:
        """`refusal` says why a task may not be scheduled, and returns "" if it may."""
        self.clock = clock
        self.console = console
        self.unattended = False  # Nobody watches its runs, so the next REPL reports them.
        self.storage_failed = False  # Schedules could not be read, or a run not be claimed or logged.
        self._project = project
        self._refusal = refusal
        self._folder = project.state_folder / "schedules"
        self._jobs: Jobs | None = None
        self._reported_errors: dict[object, str] = {}
        self._retry_at: dict[str, float] = {}
        self._offered: set[Job] = set()
        self.attach("unattached")

    def attach(self, conversation_id: str) -> None:
        """Switch to the loops of this conversation."""
        self._conversation = conversation_id
        self._attached_at = self.clock.now()
        self._loops_file = self._folder / "loops" / f"{conversation_id}.json"
        self._loops: Loops | None = None
        self._typed_loops: set[str] = set()  # Those that have not run yet.

    def close(self) -> None:
        if self._jobs:
            self._jobs.close()

    @cached_property
    def log(self) -> RunLog:
        from superagent.schedule.run_log import RunLog

        return RunLog(self._folder)

    @property
    def jobs(self) -> Jobs:
        from superagent.schedule.jobs import Jobs

        if self._jobs is None:
            self._jobs = Jobs(self._project, self._folder, self.clock, self.log)
        return self._jobs

    @property
    def loops(self) -> Loops:
        from superagent.schedule.loops import Loops

        if self._loops is None:
            self._loops = Loops(self._loops_file, self.clock, self._attached_at)
        return self._loops

    @property
    def is_self_paced(self) -> bool:
        try:
            return os.path.exists(self._loops_file) and self.loops.self_paced() is not None
        except SuperagentError:  # `upcoming` reports a damaged file. It must not fail every turn.
            return False

    def check(self, task: str) -> None:
        """Raise ConfigError if the task cannot be scheduled."""
        from superagent.schedule.runs import check_task

        reason = self._refusal(check_task(task))
        if reason:
            raise ConfigError(reason)

    def add_job(self, job: Job) -> str:
        """Store the job, and return the confirmation to show."""
        self.check(job.task)
        due = self.jobs.add(job)
        summary = f"{job.id} · {job.schedule}"
        if due:
            summary += f" · first run {format_local_time(due.time, self.clock.now())}"
        return f"Cron job created: {summary} → {one_line(job.task)}"

    def add_loop(self, loop: Loop, *, typed: bool = False) -> str:
        """Store the loop, and return the confirmation to show. `typed` says that the user wrote its task."""
        if loop.task:
            self.check(loop.task)
        replaced = self.loops.add(loop)
        if typed:
            self._typed_loops.add(loop.id)
        heading = "Reminder set" if loop.is_reminder else "Loop started"
        summary = f"{loop.id} · {loop.schedule}"
        if loop.due > loop.created:
            summary += f" · first run {format_local_time(loop.due, loop.created)}"
        message = f"{heading}: {summary} → {loop.next_run.title}"
        if replaced:
            message += f"\nIt replaces the self-paced loop {replaced.id}."
        return message

    def entries(self) -> list[ScheduleEntry]:
        return self.loops.entries() + self.jobs.entries()

    def cancel(self, schedule_id: str) -> str:
        """Cancel a loop or a job, and return the confirmation to show."""
        loop = self.loops.all().get(schedule_id)
        if loop:
            self.loops.cancel(loop.id)
            return f"Loop cancelled: {loop.id} → {loop.next_run.title}"
        job = self.jobs.all().get(schedule_id)
        if job:
            self.jobs.cancel(job)
            return f"Cron job cancelled: {job.id} → {job.title}"
        known_ids = [*self.loops.all(), *self.jobs.all()]
        hint = did_you_mean(schedule_id, known_ids) or " /loop list shows the ids."
        raise SuperagentError(f'No loop or job has the id "{one_line(schedule_id)}".{hint}')

    def stop_loops(self) -> str:
        """Cancel every loop but the reminders. Return the confirmation to show, or "" if there was none."""
        stopped = self._call_and_report(self._stop_loops)
        if not stopped:
            return ""
        return f"Loop stopped · {count(len(stopped), 'scheduled task')} cancelled"

    def _stop_loops(self) -> list[str]:
        loop_ids = [loop.id for loop in self.loops.all().values() if not loop.is_reminder]
        if loop_ids:
            self.loops.cancel(*loop_ids)
        return loop_ids

    def upcoming(self) -> list[Due]:
        """Return the next runs, soonest first. The schedules in a damaged file wait until it is fixed."""
        dues = self._call_and_report(self.loops.upcoming) + self._call_and_report(self.jobs.upcoming)
        if self._retry_at:
            dues = [self._postpone_until_retry(due) for due in dues]
        return sorted(dues)

    def _postpone_until_retry(self, due: Due) -> Due:
        retry_at = self._retry_at.get(due.id, 0)
        return due._replace(time=max(due.time, retry_at))

    async def next_due(self) -> Due:
        """Wait until a run is due, and return it."""
        while True:
            upcoming = self.upcoming()
            wait = POLL_SECONDS
            if upcoming:
                wait = upcoming[0].time - self.clock.now()
            if wait <= 0:
                return upcoming[0]
            await self.clock.sleep(min(wait, POLL_SECONDS))

    def claim(self, due: Due) -> Run | None:
        """Take a due run for this process. Return None if it cannot start."""
        try:
            if due.kind == "loop":
                return self._claim_loop(due.id)
            return self.jobs.claim(due.id, self._conversation)
        except SuperagentError as error:
            self.storage_failed = True
            self._retry_at[due.id] = self.clock.now() + RETRY_SECONDS
            self.console.show(Note(f"cron: {due.title} did not start. {error}", "error"))
            return None

    def _claim_loop(self, loop_id: str) -> Run | None:
        run = self.loops.claim(loop_id)
        if run and loop_id in self._typed_loops:
            self._typed_loops.remove(loop_id)
            return replace(run, just_typed=True)
        return run

    def finish(self, run: Run, ending: Ending) -> str:
        """Log the run, and return a warning for the user, or "" if there is none."""
        try:
            if run.due.kind == "job":
                return self._finish_job(run, ending)
            warning = self.loops.finish(run, ending)
            self.log.append(run.due, run.started, ending)
        except SuperagentError as error:
            self.storage_failed = True
            return str(error)
        return warning

    def _finish_job(self, run: Run, ending: Ending) -> str:
        warning = self.jobs.finish(run, ending)
        if self.unattended:
            self.jobs.unseen.add(run.due, ending)
        return warning

    def take_unseen_runs(self) -> list[Note]:
        """Return a report of the runs that nobody has seen yet."""
        return self._call_and_report(self.jobs.unseen.take_report)

    def status(self) -> str:
        """Describe the next run for the status line."""
        try:
            dues = self.loops.upcoming() + self.jobs.upcoming()
        except SuperagentError:
            return "schedules need fixing: /loop list"
        if not dues:
            return ""
        due = min(dues)
        return f"next {format_local_time(due.time, self.clock.now())} {one_line(due.title, 24)}"

    def banner(self) -> str:
        """Say how many jobs and loops wait, and until when, for the start of a conversation."""
        dues = self.upcoming()
        if not dues:
            return ""
        kinds = [due.kind for due in dues]
        parts = []
        if "job" in kinds:
            parts.append(count(kinds.count("job"), "scheduled job"))
        if "loop" in kinds:
            parts.append(f"{count(kinds.count('loop'), 'loop')} resumed")
        now = self.clock.now()
        if dues[0].time <= now:
            parts.append("due now")
        else:
            parts.append(f"next run {format_local_time(dues[0].time, now)}")
        parts.append("/loop list")
        return " · ".join(parts)

    async def offer_approvals(self) -> None:
        """Ask the user, once, about each job that is new or changed."""
        try:
            waiting = [job for job in self.jobs.unapproved() if job not in self._offered]
        except SuperagentError:  # `upcoming` reports it.
            return
        self._offered.update(waiting)
        for job in waiting:
            question = f"Job {job.id} in .agent/cron.json is new or changed. Let it run on this machine?"
            answer = await self.console.choose(question, NO_OR_YES, Output(job.describe()))
            if answer is None:
                self.console.show(Note("Jobs wait for approval until: superagent cron approve ID|all"))
                return
            if answer == "yes":
                self._approve(job)
            else:
                self.console.show(Note(f"Job {job.id} will not run until: superagent cron approve {job.id}"))

    def _approve(self, job: Job) -> None:
        try:
            self.jobs.approve(job)
        except SuperagentError as error:
            self.console.show(Note(str(error), "error"))

    def _call_and_report(self, function: Callable[[], list[T]]) -> list[T]:
        """Call the function. If it fails, return an empty list and show the error, unless it is a repeat."""
        try:
            result = function()
        except SuperagentError as error:
            self.storage_failed = True
            if self._reported_errors.get(function) != str(error):
                self._reported_errors[function] = str(error)
                self.console.show(Note(f"cron: {error}", "error"))
            return []
        self._reported_errors.pop(function, None)
        return result
