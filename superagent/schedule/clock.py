"""The time, the local zone, and how a moment is shown."""

import asyncio
import time
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the epoch. Unlike a monotonic clock, it moves on while the machine sleeps."""

    async def sleep(self, seconds: float) -> None: ...


class SystemClock:
    def now(self) -> float:
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class LocalZone(tzinfo):
    """The system's zone with its clock changes. `astimezone()` alone gives only today's fixed offset."""

    def utcoffset(self, dt: datetime | None) -> timedelta | None:
        if dt is None:
            return None
        timestamp = dt.replace(tzinfo=None).timestamp()
        return dt.replace(tzinfo=UTC) - datetime.fromtimestamp(timestamp, UTC)

    def fromutc(self, dt: datetime) -> datetime:
        timestamp = dt.replace(tzinfo=UTC).timestamp()
        return datetime.fromtimestamp(timestamp).replace(tzinfo=self)

    def dst(self, dt: datetime | None) -> None:
        return None

    def tzname(self, dt: datetime | None) -> None:
        return None


def iso(moment: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(moment, UTC).astimezone(zone).isoformat(timespec="seconds")


def format_local_time(moment: float, now: float) -> str:
    """Format a moment as local time, with the date unless it is today."""
    local = datetime.fromtimestamp(moment)
    if local.date() == datetime.fromtimestamp(now).date():
        return f"{local:%H:%M:%S}"
    return f"{local:%Y-%m-%d %H:%M}"
