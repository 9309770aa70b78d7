"""The three exact timings (an interval, a cron expression, one moment) and how they are written."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from superagent.core.errors import ConfigError, did_you_mean
from superagent.core.frozen import frozen
from superagent.core.text import JsonObject, one_line
from superagent.schedule.clock import LocalZone, iso

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MAX_INTERVAL = 3660 * DAY

UNIT = r"(?:seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)(?![a-z])"
_UNIT_SECONDS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
# One number with its unit, such as the `1h` or the `30m` of `1h30m`.
_PART = re.compile(rf"([0-9]{{1,12}}(?:\.[0-9]{{1,6}})?)\s*({UNIT})\s*")
_WHOLE_NUMBER = re.compile(r"[0-9]+(?:\.0+)?")
_TIME_OF_DAY = re.compile(
    r"""
    (?P<tomorrow>tomorrow\s+)?
    (?P<hour>[0-9]{1,2})
    (?:
        :(?P<minute>[0-9]{2}) (?: :(?P<second>[0-9]{2}) )?
        | (?=\s*[ap]m)  # An hour alone needs am or pm.
    )
    \s*(?P<am_pm>[ap]m)?
    """,
    re.VERBOSE,
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@frozen
class Every:
    seconds: int

    def after(self, moment: float) -> float | None:
        return moment + self.seconds

    def to_json(self) -> JsonObject:
        return {"every_seconds": self.seconds}

    def __str__(self) -> str:
        return f"every {format_duration(self.seconds)}"


@frozen
class Cron:
    expression: str
    zone: str = ""  # Empty for local time.

    @property
    def fields(self) -> str:
        return _NICKNAMES.get(self.expression.lower(), self.expression)

    def after(self, moment: float) -> float | None:
        from cronsim import CronSim

        start = datetime.fromtimestamp(moment, find_zone(self.zone))
        times = CronSim(self.fields, start)
        with suppress(OverflowError, ValueError):  # The calendar ends with the year 9999.
            for time in times:
                # From inside a repeated hour, cronsim can answer with that hour's first pass.
                if time.timestamp() > moment:
                    return time.timestamp()
        return None

    def to_json(self) -> JsonObject:
        if self.zone:
            return {"cron": self.expression, "tz": self.zone}
        return {"cron": self.expression}

    def __str__(self) -> str:
        return f"cron {self.expression} {self.zone}".rstrip()


@frozen
class At:
    moment: float

    def after(self, moment: float) -> float | None:
        if self.moment > moment:
            return self.moment
        return None

    def to_json(self) -> JsonObject:
        return {"at": iso(self.moment)}

    def __str__(self) -> str:
        return "once"


Timing = Every | Cron | At


def format_duration(seconds: int) -> str:
    parts = []
    for unit, size in _UNIT_SECONDS.items():
        number, seconds = divmod(seconds, size)
        if number:
            parts.append(f"{number}{unit}")
    return "".join(parts)


def parse_interval(text: str) -> int:
    """Return the whole seconds in an interval such as `120`, `60s`, `1h30m` or `2 hours`."""
    normalized = text.strip().lower()
    if _WHOLE_NUMBER.fullmatch(normalized):
        normalized += "s"
    # The length is checked first, to keep the pattern away from huge input.
    if not normalized or len(normalized) > 60 or _PART.sub("", normalized):
        raise ConfigError(f'"{one_line(text)}" is not an interval. Write one like 30s, 5m, 2h or 1d.')
    seconds = sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in _PART.findall(normalized))
    if not 1 <= seconds <= MAX_INTERVAL:
        raise ConfigError(f"An interval is from a second to ten years, not {text}. Write one like 5m.")
    return round(seconds)


def find_zone(name: str) -> tzinfo:
    if not name:
        return LocalZone()
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    hint = did_you_mean(name, available_timezones()) or " Write one like Europe/Berlin or UTC."
    raise ConfigError(f'"{one_line(name)}" is not a time zone.{hint}')


def parse_cron(text: str, zone: str, now: float) -> Cron:
    from cronsim import CronSimError

    cron = Cron(" ".join(text.split()), zone)
    problem = "it needs five fields (minute, hour, day, month, weekday)"
    if len(cron.fields.split()) == 5:
        try:
            if cron.after(now):
                return cron
            problem = "it never comes"
        except (CronSimError, ValueError) as error:
            problem = str(error).lower()
    raise ConfigError(
        f'"{one_line(text)}" is not a cron expression: {problem}. '
        'Write one like "*/5 * * * *", "0 9 * * 1-5" or @daily.'
    )


def parse_iso(text: str, zone: str) -> float:
    """Return the timestamp of an ISO date and time. One with no offset is taken to be in `zone`."""
    local = find_zone(zone)
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(text.strip().upper())
        if 1970 < moment.year < 9000:
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=local)
            return moment.timestamp()
    raise ConfigError(f'"{one_line(text)}" is not a date and time. Write one like 2030-01-31T09:00.')


def parse_at(text: str, zone: str, now: float) -> At:
    """Parse a moment to come: a delay (`+10m`), an ISO date and time, or a time of day (`15:30`)."""
    normalized = text.strip().lower()
    local = find_zone(zone)
    if normalized.startswith(("+", "in ")):
        delay = normalized.removeprefix("+").removeprefix("in ")
        return At(round(now) + parse_interval(delay))
    if re.match(r"[0-9]{4}-", normalized):
        moment = parse_iso(text, zone)
        if moment <= now:
            raise ConfigError(f"{text} has passed. Name a time to come, like 15:30 or +10m.")
        return At(moment)
    time_of_day = _TIME_OF_DAY.fullmatch(normalized)
    if time_of_day:
        with suppress(ValueError):
            return At(_next_time_of_day(time_of_day, datetime.fromtimestamp(now, local)))
    raise ConfigError(f'"{one_line(text)}" is not a time. Write one like 15:30, +10m or 2030-01-31T09:00.')


def _next_time_of_day(match: re.Match[str], now: datetime) -> float:
    hour = int(match["hour"])
    if match["am_pm"]:
        hour = datetime.strptime(match["hour"], "%I").hour
        if match["am_pm"] == "pm":
            hour += 12
    minute = int(match["minute"] or 0)
    second = int(match["second"] or 0)
    moment = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
    if match["tomorrow"] or moment.timestamp() <= now.timestamp():
        moment += timedelta(days=1)
    return moment.timestamp()


def parse_timing(
    now: float, every: str | None = None, cron: str | None = None, at: str | None = None, zone: str = ""
) -> Timing:
    """Parse the one of `every`, `cron` and `at` that is given."""
    if every is not None and cron is None and at is None:
        if zone:
            raise ConfigError("An interval has no time zone. Leave the zone out, or use a cron expression.")
        return Every(parse_interval(every))
    if cron is not None and every is None and at is None:
        return parse_cron(cron, zone, now)
    if at is not None and every is None and cron is None:
        return parse_at(at, zone, now)
    raise ConfigError('A job needs exactly one timing: --every 5m, --cron "0 9 * * *" or --at 15:30.')
