"""Says what is due among a project's jobs and a conversation's loops. It runs nothing itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from superagent.core.console import NO_OR_YES, Console, Note, Output
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.core.project import Project
from superagent.core.text import count, one_line
from superagent.schedule.clock import Clock, SystemClock, shown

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
        self.clock, self.console = clock, console
        self._project, self._refusal = project, refusal
        self._folder = project.state_folder / "schedules"
        self._jobs: Jobs | None = None
        self.attach("unattached")
        self._problems: dict[object, str] = {}
        self._retry_at: dict[str, float] = {}
        self._offered: set[Job] = set()

    def attach(self, conversation_id: str) -> None:
        self._conversation, self._attached = conversation_id, self.clock.now()
        self._loops_file = self._folder / "loops" / f"{conversation_id}.json"
        self._loops: Loops | None = None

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

        self._jobs = self._jobs or Jobs(self._project, self._folder, self.clock, self.log)
        return self._jobs

    @property
    def loops(self) -> Loops:
        from superagent.schedule.loops import Loops

        self._loops = self._loops or Loops(self._loops_file, self.clock, self._attached)
        return self._loops

    @property
    def is_self_paced(self) -> bool:
        try:
            return os.path.exists(self._loops_file) and self.loops.self_paced() is not None
        except SuperagentError:  # `upcoming` reports a damaged file. It must not fail every turn.
            return False

    def check(self, task: str) -> None:
        from superagent.schedule.runs import check_task

        if reason := self._refusal(check_task(task)):
            raise ConfigError(reason)

    def add_job(self, job: Job) -> str:
        self.check(job.task)
        due = self.jobs.add(job)
        first = f" · first run {shown(due.time, self.clock.now())}" if due else ""
        return f"Cron job created: {job.id} · {job.schedule}{first} → {one_line(job.task)}"

    def add_loop(self, loop: Loop) -> str:
        if loop.task:
            self.check(loop.task)
        replaced = self.loops.add(loop)
        instead = f"\nIt replaces the self-paced loop {replaced.id}." if replaced else ""
        word = "Reminder set" if loop.is_reminder else "Loop started"
        first = f" · first run {shown(loop.due, loop.created)}" if loop.due > loop.created else ""
        return f"{word}: {loop.id} · {loop.schedule}{first} → {loop.next_run.title}{instead}"

    def entries(self) -> list[ScheduleEntry]:
        return self.loops.entries() + self.jobs.entries()

    def cancel(self, schedule_id: str) -> str:
        if loop := self.loops.all().get(schedule_id):
            self.loops.cancel(loop.id)
            return f"Loop cancelled: {loop.id} → {loop.next_run.title}"
        if job := self.jobs.all().get(schedule_id):
            self.jobs.cancel(job)
            return f"Cron job cancelled: {job.id} → {job.title}"
        hint = (
            did_you_mean(schedule_id, [*self.loops.all(), *self.jobs.all()]) or " /loop list shows the ids."
        )
        raise SuperagentError(f'No loop or job has the id "{one_line(schedule_id)}".{hint}')

    def stop_loops(self) -> str:
        stopped = self._reporting(self._stop_loops)
        return f"Loop stopped · {count(len(stopped), 'scheduled task')} cancelled" if stopped else ""

    def _stop_loops(self) -> list[str]:
        if loop_ids := [loop.id for loop in self.loops.all().values() if not loop.is_reminder]:
            self.loops.cancel(*loop_ids)
        return loop_ids

    def upcoming(self) -> list[Due]:
        """Soonest first. A damaged file is reported once, and its schedules wait until it is fixed."""
        dues = self._reporting(self.loops.upcoming) + self._reporting(self.jobs.upcoming)
        if self._retry_at:
            dues = [due._replace(time=max(due.time, self._retry_at.get(due.id, 0))) for due in dues]
        return sorted(dues)

    async def next_due(self) -> Due:
        while True:
            upcoming = self.upcoming()
            wait = upcoming[0].time - self.clock.now() if upcoming else POLL_SECONDS
            if wait <= 0:
                return upcoming[0]
            await self.clock.sleep(min(wait, POLL_SECONDS))

    def claim(self, due: Due) -> Run | None:
        try:
            return (
                self.loops.claim(due.id)
                if due.kind == "loop"
                else self.jobs.claim(due.id, self._conversation)
            )
        except SuperagentError as error:
            self._retry_at[due.id] = self.clock.now() + RETRY_SECONDS
            self.console.show(Note(f"cron: {due.title} did not start. {error}", "error"))
            return None

    def finish(self, run: Run, ending: Ending) -> str:
        """Log the run. The result is what the user should hear of it, if anything."""
        try:
            if run.due.kind == "job":
                return self.jobs.finish(run, ending)
            news = self.loops.finish(run, ending)
            self.log.append(run.due, run.started, ending)
        except SuperagentError as error:
            return str(error)
        return news

    def status(self) -> str:
        try:
            due = min(self.loops.upcoming() + self.jobs.upcoming(), default=None)
        except SuperagentError:
            return "schedules need fixing: /loop list"
        return f"next {shown(due.time, self.clock.now())} {one_line(due.title, 24)}" if due else ""

    def banner(self) -> str:
        kinds = [due.kind for due in self.upcoming()]
        parts = [
            f"{count(kinds.count('job'), 'scheduled job')} due to run" if "job" in kinds else "",
            f"{count(kinds.count('loop'), 'loop')} resumed" if "loop" in kinds else "",
        ]
        return " · ".join([*filter(None, parts), "/loop list"]) if kinds else ""

    async def offer_approvals(self) -> None:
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

    def _reporting(self, source: Callable[[], list[T]]) -> list[T]:
        try:
            found = source()
        except SuperagentError as error:
            if self._problems.get(source) != str(error):
                self._problems[source] = str(error)
                self.console.show(Note(f"cron: {error}", "error"))
            return []
        self._problems.pop(source, None)
        return found
