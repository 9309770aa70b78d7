from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.schedule.clock import iso
from superagent.schedule.timing import (
    find_zone,
    format_duration,
    parse_at,
    parse_cron,
    parse_interval,
    parse_iso,
)
from tests.schedule.clock import START

NEW_YORK = "America/New_York"


def coming(expression, zone, start, number):
    moment, times = parse_iso(start, zone), []
    cron = parse_cron(expression, zone, moment)
    for _ in range(number):
        moment = cron.after(moment)
        times.append(iso(moment, find_zone(zone)))
    return times


@pytest.fixture(params=["named", "local", "local by rule"])
def new_york(request, local_zone):
    if request.param == "named":
        return NEW_YORK
    local_zone(NEW_YORK if request.param == "local" else "EST5EDT,M3.2.0,M11.1.0")
    return ""


def test_a_fixed_time_in_the_repeated_hour_runs_once(new_york):
    assert coming("30 1 * * *", new_york, "2026-10-31", 3) == [
        "2026-10-31T01:30:00-04:00",
        "2026-11-01T01:30:00-04:00",
        "2026-11-02T01:30:00-05:00",
    ]


def test_asking_from_inside_the_repeated_hour_does_not_give_its_first_pass(new_york):
    assert coming("30 1 * * *", new_york, "2026-11-01T01:10-05:00", 1) == ["2026-11-02T01:30:00-05:00"]


def test_a_fixed_time_in_the_skipped_hour_runs_when_that_hour_ends(new_york):
    assert coming("30 2 * * *", new_york, "2026-03-07", 3) == [
        "2026-03-07T02:30:00-05:00",
        "2026-03-08T03:00:00-04:00",
        "2026-03-09T02:30:00-04:00",
    ]


def test_an_hourly_job_keeps_its_pace_through_the_repeated_hour(new_york):
    assert coming("@hourly", new_york, "2026-11-01T00:30", 3) == [
        "2026-11-01T01:00:00-04:00",
        "2026-11-01T01:00:00-05:00",
        "2026-11-01T02:00:00-05:00",
    ]


@pytest.mark.parametrize(
    ("expression", "day"),
    [
        ("0 0 * * 0", "2030-01-13"),
        ("0 0 * * 7", "2030-01-13"),
        ("0 0 * * sun", "2030-01-13"),
        ("@weekly", "2030-01-13"),
        ("@daily", "2030-01-08"),
        ("@Midnight", "2030-01-08"),
        ("@monthly", "2030-02-01"),
        ("@yearly", "2031-01-01"),
        ("@annually", "2031-01-01"),
    ],
)
def test_sundays_and_nicknames(expression, day):
    assert coming(expression, "UTC", "2030-01-07T12:00", 1) == [f"{day}T00:00:00+00:00"]


@pytest.mark.parametrize(
    "expression",
    ["", "* * * *", "* * * * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *", "@reboot", "² * * * *"],
)
def test_a_bad_cron_expression_gets_a_valid_example(expression):
    with pytest.raises(ConfigError, match=r'Write one like "\*/5 \* \* \* \*"'):
        parse_cron(expression, "", START)


@pytest.mark.parametrize("zone", ["Mars/Olympus9999", "../x", "/x", "America", "a\0b"])
def test_a_bad_zone_gets_a_valid_one(zone):
    with pytest.raises(ConfigError, match=r"is not a time zone. (Write one like|Did you mean) \w+"):
        parse_cron("@daily", zone, START)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("120", 120), ("1", 1), ("60s", 60), ("5M", 300), ("2 hours", 7200), ("1h30m", 5400), ("1.5h", 5400)],
)
def test_intervals(text, seconds):
    assert parse_interval(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "0", "0m", "-5m", "500ms", "0.5s", "5x", "1e9", "nan", "2w", "9" * 5000]
)
def test_a_bad_interval_gets_a_valid_example(text):
    with pytest.raises(ConfigError, match=r"Write one like .*5m"):
        parse_interval(text)


@given(st.integers(1, 10**8))
def test_a_spelled_interval_reads_back(seconds):
    assert parse_interval(format_duration(seconds)) == seconds


@pytest.mark.parametrize(
    ("text", "zone", "moment"),
    [
        ("15:30", "", "2030-01-07T15:30Z"),
        ("9:00", "", "2030-01-08T09:00Z"),
        ("12:00", "", "2030-01-08T12:00Z"),
        ("3pm", "", "2030-01-07T15:00Z"),
        ("12:30 am", "", "2030-01-08T00:30Z"),
        ("tomorrow 15:30", "", "2030-01-08T15:30Z"),
        ("+10m", "", "2030-01-07T12:10Z"),
        ("15:30", NEW_YORK, "2030-01-07T20:30Z"),
        ("2030-06-01 09:00", NEW_YORK, "2030-06-01T13:00Z"),
    ],
)
def test_a_reminder_time_is_the_next_such_time(text, zone, moment):
    assert parse_at(text, zone, START).moment == datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize("text", ["25:00", "15", "13pm", "soon", "2020-01-01T00:00", "2030-13-01", "+0m"])
def test_a_bad_or_past_time_gets_a_valid_example(text):
    with pytest.raises(ConfigError, match=" like "):
        parse_at(text, "", START)
