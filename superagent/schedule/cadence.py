"""Snaps a loop's interval to a clean cron cadence, and spreads loops out with a constant offset."""

import hashlib
import math

from superagent.core.errors import ConfigError
from superagent.core.frozen import frozen
from superagent.schedule.timing import DAY, HOUR, MINUTE, Cron, format_duration

STEPS = (
    *(minutes * MINUTE for minutes in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 4, 6, 8, 12)),
    *(days * DAY for days in range(1, 32)),
)
MAX_JITTER = 15 * MINUTE


@frozen
class Cadence:
    seconds: int  # One of STEPS.

    @property
    def cron(self) -> Cron:
        if self.seconds < HOUR:
            return Cron(f"*/{self.seconds // MINUTE} * * * *")
        if self.seconds < DAY:
            return Cron(f"0 */{self.seconds // HOUR} * * *")
        return Cron(f"0 0 */{self.seconds // DAY} * *")

    def jitter(self, loop_id: str) -> int:
        """Return the loop's constant delay in seconds, so that loops do not all run at the same moment."""
        longest = min(self.seconds // 10, MAX_JITTER)
        digest = hashlib.sha256(loop_id.encode()).digest()
        return int.from_bytes(digest[:4]) % (longest + 1)

    def __str__(self) -> str:
        if self.seconds < DAY:
            return f"every {format_duration(self.seconds)}"
        if self.seconds == DAY:
            return "every 1d, at midnight"
        days = [_ordinal(day) for day in range(1, 32, self.seconds // DAY)]
        if len(days) > 5:
            days = [*days[:3], "…"]
        return f"on the {', '.join(days)} of the month"


def snap(seconds: int) -> Cadence:
    """Round an interval to the nearest cadence. Of two that are equally near, the longer one wins."""
    if not 0 < seconds <= STEPS[-1]:
        raise ConfigError("A loop's interval is more than zero and at most 31 days. Write one like 5m or 2h.")
    whole_minutes = math.ceil(seconds / MINUTE) * MINUTE
    if 12 * HOUR < whole_minutes <= DAY:
        return Cadence(DAY)
    nearest = min(STEPS, key=lambda step: (abs(step - whole_minutes), -step))
    return Cadence(nearest)


def _ordinal(day: int) -> str:
    if day in (11, 12, 13):
        return f"{day}th"
    suffixes = {1: "st", 2: "nd", 3: "rd"}
    return str(day) + suffixes.get(day % 10, "th")
