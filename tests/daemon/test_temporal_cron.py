from datetime import UTC, datetime, timedelta

import pytest

from superagent.core.errors import ConfigError
from superagent.schedule.timing import Cron

temporal_cron = pytest.importorskip("superagent.daemon.temporal_cron", exc_type=ImportError)


def matches(calendar, moment):
    """Temporal's rule: every field of a calendar must hold the moment's value."""
    values = {
        "minute": moment.minute,
        "hour": moment.hour,
        "day_of_month": moment.day,
        "month": moment.month,
        "day_of_week": moment.isoweekday() % 7,
    }
    return all(
        any(part.start <= value <= max(part.start, part.end) for part in getattr(calendar, field))
        for field, value in values.items()
    )


@pytest.mark.parametrize("expression", ["0 9 1 * 1", "0 9 */2 * mon", "0 9 * feb 7", "0 9 5/10 * *"])
def test_temporal_gets_the_times_that_the_expression_has_here(expression):
    cron = Cron(expression, "UTC")
    calendars = temporal_cron.calendars(cron)
    for day in range(90):
        moment = datetime(2031, 1, 1, 9, tzinfo=UTC) + timedelta(days=day)
        runs_here = cron.after(moment.timestamp() - 1) == moment.timestamp()
        assert any(matches(calendar, moment) for calendar in calendars) == runs_here


@pytest.mark.parametrize("expression", ["0 9 L * *", "0 9 LW * *", "0 9 * * 5L", "0 9 * * 1#2"])
def test_what_temporal_cannot_say_is_refused(expression):
    with pytest.raises(ConfigError, match="last or the nth day"):
        temporal_cron.calendars(Cron(expression))
