"""Spells out a cron expression for Temporal, which reads some expressions differently."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from cronsim import CronSim
from temporalio.client import ScheduleCalendarSpec, ScheduleRange

from superagent.core.errors import ConfigError
from superagent.schedule.timing import Cron


def calendars(cron: Cron) -> list[ScheduleCalendarSpec]:
    """Return calendars that together match the same times as the expression does here."""
    parsed = CronSim(cron.fields, datetime.now())
    every_day = ScheduleCalendarSpec(
        minute=_ranges(parsed.minutes, cron),
        hour=_ranges(parsed.hours, cron),
        month=_ranges(parsed.months, cron),
    )
    days = _ranges(parsed.days, cron)
    weekdays = _ranges([0 if day == 7 else day for day in parsed.weekdays], cron)
    if parsed.day_and:
        return [replace(every_day, day_of_month=days, day_of_week=weekdays)]
    # When both kinds of day are given, cron takes either one, and a Temporal calendar needs both.
    return [replace(every_day, day_of_month=days), replace(every_day, day_of_week=weekdays)]


def _ranges(values: Iterable[object], cron: Cron) -> list[ScheduleRange]:
    numbers = set()
    for value in values:
        if not isinstance(value, int) or value < 0:
            raise ConfigError(
                f'Temporal has no "L" or "#" for the last or the nth day, as in "{cron.expression}". '
                'Give a range of days, like "0 9 1-7 * *", or leave out --temporal.'
            )
        numbers.add(value)
    return [ScheduleRange(number) for number in sorted(numbers)]
