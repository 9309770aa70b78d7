"""A conversation's loops, kept in a file of their own so that they return with it."""

from dataclasses import replace
from pathlib import Path

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.core.text import count, one_line
from superagent.schedule.cadence import Cadence
from superagent.schedule.clock import Clock
from superagent.schedule.record_file import RecordFile
from superagent.schedule.runs import LIMIT, Due, Ending, Run, ScheduleEntry
from superagent.schedule.timing import DAY, HOUR, MINUTE, Cron

LIFETIME = 7 * DAY
SAFETY_DELAY = 20 * MINUTE
MIN_DELAY = MINUTE
MAX_DELAY = HOUR

_PACING = (
    "This is an iteration of a self-paced loop. End it with one call to schedule_wakeup: give delay_seconds "
    f"({MIN_DELAY} to {MAX_DELAY}) and a one-line reason, with quiet=true if nothing had changed, "
    "or give stop=true if the task is finished or cannot go on."
)
_SAFETY_CHECK = "This is a safety check: the last iteration did not call it. Without a call the loop ends."


@frozen
class Loop:
    """A task that a conversation repeats, or a reminder. The field names are part of the file's format."""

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
        if self.is_reminder:
            return float("inf")
        return self.created + LIFETIME

    @property
    def next_run(self) -> Due:
        title = one_line(self.label or self.task or "the default task", 60)
        return Due(time=min(self.due, self.expires), id=self.id, kind="loop", title=title)

    @property
    def schedule(self) -> str:
        if self.is_self_paced:
            return "self-paced"
        if self.is_reminder:
            return "once"
        if self.cadence:
            return str(Cadence(self.cadence))
        return str(Cron(self.cron))

    def after(self, now: float) -> float:
        """Return when the loop is due next, unless an iteration asks for another time."""
        if self.is_self_paced:
            return now + SAFETY_DELAY
        if not self.cadence:
            return Cron(self.cron).after(now) or self.expires
        cadence = Cadence(self.cadence)
        due = cadence.cron.after(now) or self.expires
        return due + cadence.jitter(self.id)

    def note(self, is_last: bool) -> str:
        """Return what the model is told about this iteration, beside the task."""
        if is_last:
            return "This loop is seven days old, and this is its last run. Say where things stand."
        if not self.is_self_paced:
            return ""
        sentences = [_PACING]
        if self.silent:
            sentences.append(_SAFETY_CHECK)
        if self.quiet:
            sentences.append(f"Before this one came {count(self.quiet, 'quiet iteration')} in a row.")
        return " ".join(sentences)


class Loops:
    def __init__(self, path: Path, clock: Clock, opened: float) -> None:
        self._file = RecordFile(path, Loop)
        self._clock = clock
        self._opened = opened

    def all(self) -> dict[str, Loop]:
        return self._live(self._file.read())

    def self_paced(self) -> Loop | None:
        for loop in self.all().values():
            if loop.is_self_paced:
                return loop
        return None

    def upcoming(self) -> list[Due]:
        return [loop.next_run for loop in self.all().values()]

    def entries(self) -> list[ScheduleEntry]:
        return [_entry(loop) for loop in self.all().values()]

    def add(self, loop: Loop) -> Loop | None:
        """Store the loop, and return the self-paced loop that it replaces, if any."""
        with self._file.editing() as loops:
            replaced = None
            if loop.is_self_paced:
                replaced = self.self_paced()
            kept = {key: other for key, other in self._live(loops).items() if other != replaced}
            if len(kept) >= LIMIT:
                raise ConfigError(f"A conversation has at most {LIMIT} loops. Cancel one: see /loop list.")
            loops.clear()
            loops.update(kept)
            loops[loop.id] = loop
        return replaced

    def cancel(self, *loop_ids: str) -> None:
        with self._file.editing() as loops:
            for loop_id in loop_ids:
                loops.pop(loop_id, None)

    def wake(self, loop: Loop, delay: float, quiet: bool) -> int:
        """Schedule a self-paced loop's next iteration, and return the delay, clamped to its limits."""
        seconds = round(min(max(delay, MIN_DELAY), MAX_DELAY))
        if not quiet:
            streak = 0
        elif loop.silent:
            streak = loop.quiet + 1
        else:
            # The iteration has called this before, and it counts only once.
            streak = max(loop.quiet, 1)
        with self._file.editing() as loops:
            loops[loop.id] = replace(loop, due=self._clock.now() + seconds, quiet=streak, silent=0)
        return seconds

    def claim(self, loop_id: str) -> Run | None:
        """Start a run. Return None if the loop was cancelled or is not due."""
        with self._file.editing() as loops:
            loop = self._live(loops).get(loop_id)
            now = self._clock.now()
            if not loop or loop.next_run.time > now:
                return None
            is_last = now >= loop.expires
            if is_last or loop.is_reminder:
                del loops[loop_id]
            else:
                silent = loop.silent
                if loop.is_self_paced:
                    silent += 1  # Until `wake` resets it.
                # The next time is stored first, so that a run cut off by exit comes back as the next one.
                loops[loop_id] = replace(
                    loop, due=loop.after(now), silent=silent, last_run=now, last_outcome=""
                )
        return Run(
            due=loop.next_run,
            started=now,
            task=loop.task,
            note=loop.note(is_last),
            is_reminder=loop.is_reminder,
            is_last=is_last,
        )

    def finish(self, run: Run, ending: Ending) -> str:
        """Record how a run ended, and return a warning for the user, or "" if there is none."""
        if run.is_last:
            return f"Loop {run.due.id} ended after seven days. /loop starts a new one."
        with self._file.editing() as loops:
            if run.due.id not in loops:
                return ""
            loop = replace(loops[run.due.id], last_outcome=ending.outcome)
            loops[loop.id] = loop
            if not loop.silent or ending.outcome == "interrupted":
                return ""
            if loop.silent > 1:
                del loops[loop.id]
                return f"Loop {loop.id} ended: two iterations in a row scheduled no wake-up."
            loops[loop.id] = replace(loop, due=loop.after(self._clock.now()), quiet=0)
        return f"Loop {loop.id} scheduled no wake-up. It gets one safety check in 20m."

    def _live(self, loops: dict[str, Loop]) -> dict[str, Loop]:
        """Leave out the loops that expired while the conversation was closed. They get no last run."""
        return {key: loop for key, loop in loops.items() if loop.expires > self._opened}


def _entry(loop: Loop) -> ScheduleEntry:
    return ScheduleEntry(
        id=loop.id,
        kind="loop",
        task=loop.task or "the default task",
        label=loop.label,
        schedule=loop.schedule,
        state="active",
        next_run=loop.next_run.time,
        last_run=loop.last_run,
        last_outcome=loop.last_outcome,
    )
