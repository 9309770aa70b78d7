"""A conversation's loops, kept in a file of their own so that they return with it."""

from dataclasses import dataclass, replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.text import count, one_line
from superagent.schedule.cadence import Cadence
from superagent.schedule.clock import Clock
from superagent.schedule.runs import LIMIT, Due, Ending, Run, ScheduleEntry
from superagent.schedule.stored import RecordFile
from superagent.schedule.timing import DAY, HOUR, MINUTE, Cron

LIFETIME = 7 * DAY
SAFETY_DELAY = 20 * MINUTE
MIN_DELAY, MAX_DELAY = MINUTE, HOUR

_PACING = (
    "This is an iteration of a self-paced loop. End it with one call to schedule_wakeup: give delay_seconds "
    f"({MIN_DELAY} to {MAX_DELAY}) and a one-line reason, with quiet=true if nothing had changed, "
    "or give stop=true if the task is finished or cannot go on."
)


@dataclass(frozen=True)
class Loop:
    """With no cadence or cron, and unless it is a reminder, a loop is self-paced."""

    id: str
    task: str  # Empty for the default task.
    created: float
    due: float
    label: str = ""
    cadence: int = 0  # Seconds.
    cron: str = ""
    is_reminder: bool = False
    quiet: int = 0  # Iterations in a row that found nothing.
    silent: int = 0  # Iterations in a row that neither scheduled nor stopped.
    last_run: float | None = None
    last_outcome: str = ""

    @property
    def is_self_paced(self) -> bool:
        return not (self.cadence or self.cron or self.is_reminder)

    @property
    def expires(self) -> float:
        return float("inf") if self.is_reminder else self.created + LIFETIME

    @property
    def next_run(self) -> Due:
        title = one_line(self.label or self.task or "the default task", 60)
        return Due(min(self.due, self.expires), self.id, "loop", title)

    @property
    def schedule(self) -> str:
        if self.is_self_paced:
            return "self-paced"
        return "once" if self.is_reminder else str(Cadence(self.cadence) if self.cadence else Cron(self.cron))

    def after(self, now: float) -> float:
        if self.is_self_paced:
            return now + SAFETY_DELAY
        cadence = Cadence(self.cadence)
        cron, jitter = (cadence.cron, cadence.jitter(self.id)) if self.cadence else (Cron(self.cron), 0)
        return (cron.after(now) or self.expires) + jitter

    def note(self, is_last: bool) -> str:
        if is_last:
            return "This loop is seven days old, and this is its last run. Say where things stand."
        if not self.is_self_paced:
            return ""
        quiet = (
            f" Before this one came {count(self.quiet, 'quiet iteration')} in a row." if self.quiet else ""
        )
        safety = " This is a safety check: the last iteration did not call it. Without a call the loop ends."
        return _PACING + (safety if self.silent else "") + quiet


class Loops:
    def __init__(self, path: Path, clock: Clock, opened: float) -> None:
        self._file = RecordFile(path, Loop)
        self._clock, self._opened = clock, opened

    def all(self) -> dict[str, Loop]:
        return self._live(self._file.read())

    def self_paced(self) -> Loop | None:
        return next((loop for loop in self.all().values() if loop.is_self_paced), None)

    def upcoming(self) -> list[Due]:
        return [loop.next_run for loop in self.all().values()]

    def entries(self) -> list[ScheduleEntry]:
        return [_entry(loop) for loop in self.all().values()]

    def add(self, loop: Loop) -> Loop | None:
        """The self-paced loop that this one replaces, if any."""
        with self._file.editing() as loops:
            replaced = self.self_paced() if loop.is_self_paced else None
            kept = {key: other for key, other in self._live(loops).items() if other != replaced}
            if len(kept) >= LIMIT:
                raise ConfigError(f"A conversation has at most {LIMIT} loops. Cancel one: see /loop list.")
            loops.clear()
            loops.update(kept | {loop.id: loop})
        return replaced

    def cancel(self, *loop_ids: str) -> None:
        with self._file.editing() as loops:
            for loop_id in loop_ids:
                loops.pop(loop_id, None)

    def wake(self, loop: Loop, delay: float, quiet: bool) -> int:
        """The delay as it was held to its limits."""
        seconds = round(min(max(delay, MIN_DELAY), MAX_DELAY))
        # Only the iteration's first call counts it as quiet.
        streak = max(loop.quiet + bool(loop.silent), 1) if quiet else 0
        with self._file.editing() as loops:
            loops[loop.id] = replace(loop, due=self._clock.now() + seconds, quiet=streak, silent=0)
        return seconds

    def claim(self, loop_id: str) -> Run | None:
        """The next time is stored first, so that a run cut off by exit comes back as the next one."""
        with self._file.editing() as loops:
            loop, now = self._live(loops).get(loop_id), self._clock.now()
            if not loop or loop.next_run.time > now:
                return None
            is_last = now >= loop.expires
            if is_last or loop.is_reminder:
                del loops[loop_id]
            else:
                silent = loop.silent + loop.is_self_paced
                loops[loop_id] = replace(
                    loop, due=loop.after(now), silent=silent, last_run=now, last_outcome=""
                )
        return Run(
            loop.next_run, now, loop.task, loop.note(is_last), is_reminder=loop.is_reminder, is_last=is_last
        )

    def finish(self, run: Run, ending: Ending) -> str:
        """What the user should hear of it, if anything."""
        if run.is_last:
            return f"Loop {run.due.id} ended after seven days. /loop starts a new one."
        with self._file.editing() as loops:
            if not (loop := loops.get(run.due.id)):
                return ""
            loop = loops[loop.id] = replace(loop, last_outcome=ending.outcome)
            if not loop.silent or ending.outcome == "interrupted":
                return ""
            if loop.silent > 1:
                del loops[loop.id]
                return f"Loop {loop.id} ended: two iterations in a row scheduled no wake-up."
            loops[loop.id] = replace(loop, due=loop.after(self._clock.now()), quiet=0)
        return f"Loop {loop.id} scheduled no wake-up. It gets one safety check in 20m."

    def _live(self, loops: dict[str, Loop]) -> dict[str, Loop]:
        """A loop that expired while its conversation was closed gets no last run."""
        return {key: loop for key, loop in loops.items() if loop.expires > self._opened}


def _entry(loop: Loop) -> ScheduleEntry:
    task, times = loop.task or "the default task", (loop.next_run.time, loop.last_run)
    return ScheduleEntry(
        loop.id, "loop", task, loop.label, loop.schedule, "active", *times, loop.last_outcome
    )
