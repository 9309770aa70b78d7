from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.core.errors import ConfigError
from superagent.schedule.loop_line import FLAGS, Cancel, ListAll, StartLoop, StopAll, parse_loop_line
from superagent.schedule.timing import At, Cron, Every
from tests.schedule.clock import START


def parse(line):
    return parse_loop_line(line, START)


@pytest.mark.parametrize(
    ("line", "task", "seconds"),
    [
        ("20m check the deploy", "check the deploy", 1200),
        ("30s /todos --json 'a b'", "/todos --json 'a b'", 30),
        ("1d tidy up", "tidy up", 86400),
        ("1h30m tidy up", "tidy up", 5400),
        ("5 minutes check it", "check it", 300),
        ("every 5m, check it", "check it", 300),
        ('5m "check it"', "check it", 300),
        ("check the deploy every 2 hours", "check the deploy", 7200),
        ("check the deploy every 5m", "check the deploy", 300),
        ("check it, Every 90 Seconds.", "check it", 90),
        ("check it every hour", "check it", 3600),
        ("5m check every 2 hours", "check every 2 hours", 300),
        ("5m line one\nline two", "line one\nline two", 300),
        ("15m", "", 900),
        ("every 2 days", "", 172800),
        ("2 days ago the build broke", "2 days ago the build broke", None),
        ("", "", None),
    ],
)
def test_fixed_loops_and_the_default_task(line, task, seconds):
    assert parse(line) == StartLoop(task, seconds)


@pytest.mark.parametrize(
    "line",
    [
        "check the deploy",
        "review every file",
        "review every 2 files",
        "find what runs every 5m and why",
        "3 tests fail, fix them",
        "5xx errors need a look",
        "list open PRs",
        "cancel the stale orders",
        "add a test for the parser",
        "add a --label option",
        'add "--every 5m" to the docs',
    ],
)
def test_other_lines_are_self_paced_tasks(line):
    assert parse(line) == StartLoop(line, None)


def test_list_cancel_and_stop():
    assert [parse(" list "), parse("cancel 0a1b2c3d"), parse("stop")] == [
        ListAll(),
        Cancel("0a1b2c3d"),
        StopAll(),
    ]


@pytest.mark.parametrize(
    ("line", "task", "timing"),
    [
        ("add /todos --every 120", "/todos", Every(120)),
        ("add check it's up --every=1s", "check it's up", Every(1)),
        ("add check --every 5 minutes", "check", Every(300)),
        ("add --every 5 minutes check it", "check it", Every(300)),
        ("add --every 120 check it", "check it", Every(120)),
        ('add /todos --json "a b" --every 2h', '/todos --json "a b"', Every(7200)),
        ('add "/poll --every 3" --every 2h', "/poll --every 3", Every(7200)),
        ('add check --cron "*/5 * * * *"', "check", Cron("*/5 * * * *")),
        ("add check --cron “@daily”", "check", Cron("@daily")),
        ("add check --cron 0 9 * * 1-5 --tz Asia/Tokyo", "check", Cron("0 9 * * 1-5", "Asia/Tokyo")),
        ("add --cron 0 9 * * mon check it", "check it", Cron("0 9 * * mon")),
        ("add stand up --at +10m", "stand up", At(START + 600)),
        ("add stand up --at 15:30", "stand up", At(START + 12600)),
    ],
)
def test_jobs(line, task, timing):
    job = parse(line)
    assert (job.task, job.timing, len(job.id)) == (task, timing, 8)


def test_a_job_takes_a_label_a_limit_and_a_check():
    job = parse("add look --every 5m --label the deploy --max-runs 3 --if '! git diff --quiet'")
    assert (job.label, job.max_runs, job.condition) == ("the deploy", 3, "! git diff --quiet")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0m check", "like 5m"),
        ("-5m check", "like 30s, 5m"),
        ("2w check", "like 30s, 5m"),
        ("5x check", "like 30s, 5m"),
        ("1h30 check", "like 30s, 5m"),
        ("check every 2 weeks", "like 30s, 5m"),
        ("5", "needs a unit"),
        ("cancel", "/loop cancel ID"),
        ("add", "--every 5m"),
        ("add --every 5m", "task is empty"),
        ("add check --every", "needs a value"),
        ("add check --every 5m --every 6m", "twice"),
        ("add check --every 5m --at 15:30", "exactly one"),
        ("add check --every 5m --tz UTC", "no time zone"),
        ("add check --every 5m --max-run 3", "Did you mean --max-runs"),
        ("add check --every 5m --max-runs 0", "whole number from 1"),
    ],
)
def test_a_bad_line_says_how_to_fix_it(line, message):
    with pytest.raises(ConfigError, match=message):
        parse(line)


UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
tasks = st.lists(st.sampled_from(["check", "it's", "/x", "é", "--json", "$(y)", "PR#5"]), min_size=1).map(
    " ".join
)


@given(st.integers(1, 999), st.sampled_from(list(UNITS)), tasks)
def test_an_interval_means_the_same_wherever_it_stands(number, unit, task):
    expected = StartLoop(task, number * UNITS[unit])
    assert parse(f"{number}{unit} {task}") == parse(f"{task} every {number}{unit}") == expected
    job = parse(f"add {task} --every {number}{unit}")
    assert (job.task, job.timing.seconds) == expected


@given(st.lists(st.sampled_from(["add", "every", "5m", "*", "'", '"', "+", *FLAGS]) | st.text(max_size=4)))
def test_any_line_is_refused_clearly_or_gives_a_usable_interval(words):
    with suppress(ConfigError):
        parsed = parse(" ".join(words))
        assert not isinstance(parsed, StartLoop) or parsed.seconds is None or parsed.seconds >= 1
