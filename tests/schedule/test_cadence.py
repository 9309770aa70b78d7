import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.schedule.cadence import STEPS, Cadence, snap
from superagent.schedule.timing import DAY, HOUR, parse_interval
from tests.schedule.clock import START

intervals = st.integers(1, DAY) | st.integers(1, 31 * DAY)


@pytest.mark.parametrize(
    ("asked", "runs"),
    [
        ("30s", "every 1m"),
        ("90s", "every 2m"),
        ("7m", "every 6m"),
        ("8m", "every 10m"),
        ("25m", "every 30m"),
        ("45m", "every 1h"),
        ("90m", "every 2h"),
        ("5h", "every 6h"),
        ("10h", "every 12h"),
        ("12h1m", "every 1d, at midnight"),
        ("18h", "every 1d, at midnight"),
        ("24h", "every 1d, at midnight"),
        ("36h", "on the 1st, 3rd, 5th, … of the month"),
        ("10d", "on the 1st, 11th, 21st, 31st of the month"),
        ("31d", "on the 1st of the month"),
    ],
)
def test_an_interval_becomes_the_nearest_clean_cadence(asked, runs):
    assert str(snap(parse_interval(asked))) == runs


@pytest.mark.parametrize("seconds", [0, 31 * DAY + 1])
def test_zero_and_more_than_31_days_are_refused(seconds):
    with pytest.raises(ConfigError, match="like 5m"):
        snap(seconds)


def test_ten_days_means_four_days_of_the_month():
    moment, days = START, []
    for _ in range(4):
        moment = snap(10 * DAY).cron.after(moment)
        days.append((moment - START + 12 * HOUR) / DAY + 7)
    assert days == [11, 21, 31, 32]


@given(intervals, intervals)
def test_a_longer_interval_never_runs_more_often(one, other):
    assert snap(min(one, other)).seconds <= snap(max(one, other)).seconds


@given(intervals)
def test_snapping_settles_on_a_neighbouring_step(seconds):
    snapped = snap(seconds).seconds
    assert snap(snapped).seconds == snapped
    assert not [step for step in STEPS if min(seconds, snapped) < step < max(seconds, snapped)]


@given(st.sampled_from([step for step in STEPS if step <= DAY]), st.integers(0, 400 * DAY))
def test_cadences_up_to_a_day_are_evenly_spaced(step, offset):
    first = Cadence(step).cron.after(START + offset)
    assert Cadence(step).cron.after(first) - first == step


@given(st.sampled_from(STEPS), st.text("0123456789abcdef", min_size=8, max_size=8))
def test_jitter_is_at_most_a_tenth_and_fifteen_minutes(step, loop_id):
    assert 0 <= Cadence(step).jitter(loop_id) <= min(step / 10, 900)


def test_jitter_spreads_loops_out():
    assert len({Cadence(HOUR).jitter(f"{number:08x}") for number in range(50)}) > 40
