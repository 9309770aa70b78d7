import asyncio
import json
from dataclasses import replace

import pytest

from superagent.core.errors import ConfigError, SuperagentError
from superagent.schedule import run_log
from superagent.schedule.cron_file import Job
from superagent.schedule.runs import Ending
from superagent.schedule.timing import HOUR, At, Every
from tests.schedule.clock import START
from tests.schedule.driving import add_job, due_now, outcomes, serve
from tests.support.files import write


def test_a_scheduler_with_nothing_scheduled_writes_nothing(scheduler, project):
    assert (scheduler.banner(), scheduler.status(), scheduler.stop_loops()) == ("", "", "")
    assert not project.settings_folder.exists()
    assert not (project.root / ".agent").exists()


def test_a_job_first_runs_when_it_is_due_and_keeps_its_phase(scheduler, clock):
    add_job(scheduler, "check --every 7m")
    clock.advance(419)
    assert serve(scheduler) == []
    clock.advance(31)
    assert [run.task for run in serve(scheduler)] == ["check"]
    assert scheduler.upcoming()[0].time == START + 840


@pytest.mark.parametrize("timing", ["--every 5m", '--cron "*/5 * * * *"'])
def test_eight_missed_hours_are_owed_one_run(scheduler, clock, timing):
    add_job(scheduler, f"check {timing}")
    clock.advance(8 * HOUR + 1)
    assert len(serve(scheduler)) == 1
    assert scheduler.upcoming()[0].time == START + 8 * HOUR + 300


def test_a_clock_set_back_repeats_no_occurrence(scheduler, clock):
    add_job(scheduler, "check --cron @hourly")
    clock.advance(HOUR)
    assert len(serve(scheduler)) == 1
    clock.advance(-60)
    assert serve(scheduler) == []
    clock.advance(61)
    assert serve(scheduler) == []


async def test_waiting_notices_another_process_s_job_and_claims_nothing(scheduler, open_scheduler, clock):
    waiting = asyncio.create_task(scheduler.next_due())
    await asyncio.sleep(0)
    job = add_job(open_scheduler(), "check --every 1s")
    clock.advance(1)
    assert (await waiting).id == (await scheduler.next_due()).id == job.id
    assert max(clock.sleeps) < 1


def test_an_occurrence_goes_to_one_of_those_who_saw_it(scheduler, open_scheduler, clock):
    other = open_scheduler("second")
    add_job(scheduler, "check --every 1m")
    clock.advance(60)
    [mine], [theirs] = due_now(scheduler), due_now(other)
    run = scheduler.claim(mine)
    assert other.claim(theirs) is None
    scheduler.finish(run, Ending("done"))
    assert other.claim(theirs) is None


def test_a_long_run_is_not_overlapped_and_is_owed_one_more(scheduler, open_scheduler, clock):
    other = open_scheduler("second")
    add_job(scheduler, "check --every 1m")
    clock.advance(60)
    run = scheduler.claim(due_now(scheduler)[0])
    clock.advance(600)
    assert (serve(other), other.entries()[0].state, outcomes(other)) == ([], "running", [])
    scheduler.finish(run, Ending("done"))
    assert len(serve(other)) == 1


def test_a_run_that_lost_its_process_is_logged_as_interrupted_and_not_retried(
    scheduler, open_scheduler, clock
):
    add_job(scheduler, "check --every 1m")
    clock.advance(60)
    scheduler.claim(due_now(scheduler)[0])
    scheduler.close()
    survivor = open_scheduler("second")
    assert serve(survivor) == []
    clock.advance(60)
    serve(survivor)
    assert outcomes(survivor) == ["interrupted", "done"]


def test_a_job_cancelled_while_queued_never_runs(scheduler, open_scheduler, clock):
    job = add_job(scheduler, "check --every 1m")
    clock.advance(60)
    [due] = due_now(scheduler)
    open_scheduler("second").cancel(job.id)
    assert scheduler.claim(due) is None


def test_a_job_cancelled_during_its_run_stays_cancelled(scheduler, clock):
    job = add_job(scheduler, "check --every 1m")
    clock.advance(60)
    run = scheduler.claim(due_now(scheduler)[0])
    scheduler.cancel(job.id)
    scheduler.finish(run, Ending("done"))
    assert (scheduler.entries(), outcomes(scheduler)) == ([], ["done"])


def test_a_reminder_runs_once_even_when_late(scheduler, clock, cron_json):
    add_job(scheduler, "stand up --at +10m")
    clock.advance(8 * HOUR)
    assert [run.is_reminder for run in serve(scheduler)] == [True]
    assert json.loads(cron_json.read_text())["jobs"] == []


def test_max_runs_counts_no_skipped_run(scheduler, clock):
    add_job(scheduler, "check --every 1m --max-runs 2")
    for outcome in ("skipped", "done", "skipped", "failed", "done"):
        clock.advance(60)
        serve(scheduler, outcome)
    assert (outcomes(scheduler), scheduler.entries()) == (["skipped", "done", "skipped", "failed"], [])


def test_only_five_failures_in_a_row_pause_a_job(scheduler, clock):
    job = add_job(scheduler, "check --every 1m")
    for outcome in ["failed"] * 4 + ["done"] + ["failed"] * 7:
        clock.advance(60)
        serve(scheduler, outcome)
    assert (len(outcomes(scheduler)), scheduler.entries()[0].state) == (10, "paused")
    scheduler.jobs.resume(job)
    assert scheduler.upcoming()[0].time == clock.now() + 60


def test_a_trigger_is_one_extra_run_that_moves_no_other(scheduler, clock):
    job = add_job(scheduler, "check --every 1h")
    clock.advance(100)
    scheduler.jobs.trigger(job)
    assert len(serve(scheduler)) == 1
    assert scheduler.upcoming()[0].time == START + HOUR


def test_the_last_answer_goes_to_a_conversation_that_lacks_it(scheduler, open_scheduler, clock):
    add_job(scheduler, "check --every 1m")
    answers = []
    for server in (scheduler, scheduler, open_scheduler("second")):
        clock.advance(60)
        answers += [run.last_answer for run in serve(server, text="All green.")]
    assert answers == ["", "", "All green."]


def test_a_project_has_at_most_fifty_jobs(scheduler):
    for _ in range(50):
        add_job(scheduler, "check --every 1m")
    with pytest.raises(ConfigError, match="at most 50 jobs"):
        add_job(scheduler, "check --every 1m")
    assert scheduler.banner().startswith("50 scheduled jobs · next run ")


def test_a_refused_task_makes_no_job(scheduler, cron_json):
    with pytest.raises(ConfigError, match="Refused"):
        add_job(scheduler, "/exit --every 1m")
    assert not cron_json.exists()


def test_cancelling_an_unknown_id_suggests_the_nearest(scheduler):
    job = add_job(scheduler, "check --every 1m")
    with pytest.raises(SuperagentError, match=f"Did you mean {job.id}"):
        scheduler.cancel(job.id[:-1])


async def test_a_job_from_the_file_runs_only_once_approved(scheduler, console, clock, cron_json):
    jobs = [{"id": name, "prompt": "check", "every_seconds": 60, "if": "true\x1b[2K"} for name in "ab"]
    write(cron_json, {"jobs": jobs})
    clock.advance(HOUR)
    assert scheduler.upcoming() == []
    console.answers = ["no", "yes"]
    await scheduler.offer_approvals()
    await scheduler.offer_approvals()
    assert len(console.questions) == 2
    assert r"if: true\x1b[2K" in console.questions[0]
    clock.advance(60)
    assert [run.due.id for run in serve(scheduler)] == ["b"]


async def test_closing_one_approval_question_closes_the_rest(scheduler, console, cron_json):
    write(cron_json, {"jobs": [{"prompt": name, "every_seconds": 60} for name in "abc"]})
    console.answers = [None]
    await scheduler.offer_approvals()
    await scheduler.offer_approvals()
    assert (len(console.questions), len(scheduler.jobs.unapproved())) == (1, 3)


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ({"prompt": "other"}, "not approved"),
        ({"if": "true"}, "not approved"),
        ({"every_seconds": 1}, "not approved"),
        ({"max_runs": 9}, "not approved"),
        ({"label": "other"}, "active"),
    ],
)
def test_an_approval_covers_the_content(scheduler, clock, cron_json, change, state):
    job = add_job(scheduler, "check --every 1m")
    clock.advance(60)
    [due] = due_now(scheduler)
    write(cron_json, {"jobs": [job.to_json() | change]})
    assert scheduler.entries()[0].state == state
    assert (scheduler.claim(due) is not None) == (state == "active")


def test_a_claim_that_cannot_be_stored_is_reported_and_tried_later(scheduler, console, clock, project):
    add_job(scheduler, "check --every 1m")
    obstacle = write(project.state_folder / "schedules" / "running", "")
    clock.advance(60)
    assert scheduler.claim(due_now(scheduler)[0]) is None
    assert "did not start" in console.text
    assert due_now(scheduler) == []
    obstacle.unlink()
    clock.advance(30)
    assert len(serve(scheduler)) == 1


@pytest.mark.parametrize("content", [{"version": 2}, {"records": {"a": {"runs": "x"}}}, {"records": []}, "{"])
def test_damaged_or_newer_state_is_reported_and_kept(scheduler, project, cron_json, content):
    path = write(project.state_folder / "schedules" / "jobs.json", content)
    before = path.read_bytes()
    with pytest.raises(ConfigError, match=r"jobs\.json"):
        add_job(scheduler, "check --every 1m")
    assert (path.read_bytes(), cron_json.exists()) == (before, False)


def test_the_log_survives_a_torn_line(scheduler, clock, project):
    add_job(scheduler, "check --every 1m")
    write(project.state_folder / "schedules" / "runs.jsonl", '{"version":1,"id":"to')
    clock.advance(60)
    serve(scheduler)
    assert outcomes(scheduler) == ["done"]


def test_the_log_drops_its_oldest_runs(scheduler, clock, monkeypatch):
    monkeypatch.setattr(run_log, "ROTATE_BYTES", 500)
    add_job(scheduler, "check --every 1m")
    for _ in range(20):
        clock.advance(60)
        serve(scheduler)
    runs = scheduler.log.read()
    assert 3 < len(runs) < 10
    assert runs[-1].started == clock.now()


@pytest.mark.parametrize("timing", ["--at +1h", "--every 1h --max-runs 1"])
def test_a_trigger_does_not_use_up_a_jobs_only_run(scheduler, clock, timing):
    scheduler.jobs.trigger(add_job(scheduler, f"ship {timing}"))
    assert len(serve(scheduler)) == 1
    clock.advance(HOUR)
    assert (len(serve(scheduler)), scheduler.entries()) == (1, [])


@pytest.mark.parametrize(
    "change", [{"condition": "true \n"}, {"task": "caf\udce9"}, {"timing": At(START + 60.7)}]
)
def test_a_job_made_here_is_approved_in_the_form_that_is_stored(scheduler, change):
    scheduler.add_job(replace(Job("a", "check", Every(60)), **change))
    assert [entry.state for entry in scheduler.entries()] == ["active"]
