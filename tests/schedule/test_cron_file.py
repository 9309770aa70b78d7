import json

import pytest

from superagent.core.errors import ConfigError
from superagent.schedule.timing import Every
from tests.schedule.driving import add_job, serve
from tests.support.files import write

JOB = {"id": "nightly1", "prompt": "check", "every_seconds": 300}
CLEAN = json.dumps({"version": 1, "jobs": [JOB]}, indent=2)


def test_the_file_holds_definitions_only(scheduler, clock, cron_json):
    job = add_job(scheduler, "check --cron @hourly --tz UTC --label hourly --max-runs 3 --if true")
    clock.advance(3600)
    assert serve(scheduler)
    stored = {
        "prompt": "check",
        "cron": "@hourly",
        "tz": "UTC",
        "label": "hourly",
        "max_runs": 3,
        "if": "true",
    }
    assert json.loads(cron_json.read_text()) == {"version": 1, "jobs": [{"id": job.id} | stored]}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "// Ours.\n" + CLEAN.replace("300", "300,"),
        {"jobs": [{"id": "nightly1", "slash": "check", "every": "5m", "label": None}]},
        {"jobs": [{"ID": "nightly1", "Prompt": " check ", "everySeconds": "300", "//": "A remark."}]},
        {"jobs": [JOB | {"every_seconds": 300.0}]},
    ],
)
def test_the_file_is_read_as_people_save_it(scheduler, cron_json, content):
    write(cron_json, content)
    [job] = scheduler.jobs.all().values()
    assert (job.id, job.task, job.timing) == ("nightly1", "check", Every(300))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace('"check",', '"check"'), r"cron\.json:7:7: invalid JSON"),
        ("[]", "must be an object"),
        ({"version": 2, "jobs": []}, "Upgrade Superagent"),
        ({"tasks": [JOB]}, "must be in a list"),
        ({"jobs": {"a": JOB}}, "must be in a list"),
        ({"jobs": ["check"]}, "job 1: A job is an object"),
        ({"jobs": [JOB, JOB]}, "job 2: The id"),
        ({"jobs": [JOB | {"id": "../x"}]}, "cannot be an id"),
        ({"jobs": [JOB | {"iff": "false"}]}, "Did you mean if"),
        ({"jobs": [JOB | {"if": False}]}, "one string or number"),
        ({"jobs": [JOB | {"every_seconds": 0}]}, "like 5m"),
        ({"jobs": [JOB | {"cron": "@daily"}]}, "exactly one"),
        ({"jobs": [{"prompt": "check", "cron": "@daily", "tz": "Berlin9"}]}, "not a time zone"),
        ({"jobs": [JOB] * 51}, "at most 50"),
    ],
)
def test_a_damaged_file_is_reported_once_and_never_overwritten(
    scheduler, console, cron_json, content, message
):
    before = write(cron_json, content).read_bytes()
    assert scheduler.upcoming() == scheduler.upcoming() == []
    assert len(console.notices) == 1
    assert "fixing" in scheduler.status()
    with pytest.raises(ConfigError, match=message):
        add_job(scheduler, "other --every 1m")
    assert cron_json.read_bytes() == before


def test_jobs_go_on_when_the_file_is_fixed(scheduler, clock, cron_json):
    add_job(scheduler, "check --every 1m")
    good = cron_json.read_text()
    write(cron_json, "<<<<<<< HEAD\n" + good)
    clock.advance(60)
    assert serve(scheduler) == []
    write(cron_json, good)
    assert len(serve(scheduler)) == 1


def test_a_write_keeps_what_it_does_not_change(scheduler, cron_json):
    document = {"version": 1, "jobs": [{"slash": "/help", "every": "5m", "//": "Ours."}], "owner": "team"}
    write(cron_json, document)
    scheduler.cancel(add_job(scheduler, "other --every 1m").id)
    assert json.loads(cron_json.read_text()) == document


def test_a_write_that_would_lose_comments_is_refused(scheduler, cron_json):
    write(cron_json, "// Ours.\n" + CLEAN)
    with pytest.raises(ConfigError, match="comments"):
        scheduler.cancel("nightly1")
    assert cron_json.read_text().startswith("// Ours.")


def test_a_finished_job_in_a_commented_file_does_not_run_again(scheduler, clock, cron_json):
    add_job(scheduler, "check --every 1m --max-runs 1")
    write(cron_json, "// Ours.\n" + cron_json.read_text())
    for _ in range(2):
        clock.advance(60)
        serve(scheduler)
    assert (len(scheduler.log.read()), scheduler.entries()[0].state) == (1, "finished")


def test_a_link_out_of_the_project_is_not_written_through(scheduler, cron_json, tmp_path):
    outside = write(tmp_path / "outside.json", "{}")
    cron_json.parent.mkdir()
    cron_json.symlink_to(outside)
    with pytest.raises(ConfigError, match="outside the project"):
        add_job(scheduler, "check --every 1m")
    assert outside.read_text() == "{}"
