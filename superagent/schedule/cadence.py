"""Snaps a loop's interval to a clean cron cadence, and spreads loops out with a constant offset."""

import hashlib
from dataclasses import dataclass

from superagent.core.errors import ConfigError
from superagent.schedule.timing import DAY, HOUR, MINUTE, Cron, format_duration

STEPS = (
    *(minutes * MINUTE for minutes in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 4, 6, 8, 12)),
    *(days * DAY for days in range(1, 32)),
)
MAX_JITTER = 15 * MINUTE


@dataclass(frozen=True)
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
        most = min(self.seconds // 10, MAX_JITTER)
        return int.from_bytes(hashlib.sha256(loop_id.encode()).digest()[:4]) % (most + 1)

    def __str__(self) -> str:
        if self.seconds < DAY:
            return f"every {format_duration(self.seconds)}"
        if self.seconds == DAY:
            return "every 1d, at midnight"
        days = [_ordinal(day) for day in range(1, 32, self.seconds // DAY)]
        return f"on the {', '.join(days if len(days) <= 5 else [*days[:3], '…'])} of the month"


def snap(seconds: int) -> Cadence:
    if not 0 < seconds <= STEPS[-1]:
        raise ConfigError("A loop's interval is more than zero and at most 31 days. Write one like 5m or 2h.")
    whole_minutes = -(-seconds // MINUTE) * MINUTE
    if 12 * HOUR < whole_minutes <= DAY:
        return Cadence(DAY)
    return Cadence(min(STEPS, key=lambda step: (abs(step - whole_minutes), -step)))


def _ordinal(day: int) -> str:
    if day in (11, 12, 13):
        return f"{day}th"
    return str(day) + {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
