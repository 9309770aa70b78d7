import pytest

from superagent.core.errors import ConfigError
from superagent.schedule.cadence import Cadence
from superagent.schedule.default_task import BUILT_IN, default_task
from superagent.schedule.loops import Loop
from superagent.schedule.runs import Ending, new_id
from superagent.schedule.timing import DAY, HOUR
from tests.schedule.clock import START
from tests.schedule.driving import add_job, due_now, serve
from tests.support.files import write


def start(scheduler, **fields):
    loop = Loop(new_id(), "check", scheduler.clock.now(), scheduler.clock.now(), **fields)
    scheduler.add_loop(loop)
    return loop


def iterate(scheduler, *wakeups):
    """Run the self-paced loop when it is next due."""
    [due] = scheduler.upcoming()
    scheduler.clock.time = due.time
    run = scheduler.claim(due)
    for delay, quiet in wakeups:
        scheduler.loops.wake(scheduler.loops.self_paced(), delay, quiet)
    scheduler.finish(run, Ending("done"))
    return run.note


def wait(scheduler):
    return scheduler.upcoming()[0].time - scheduler.clock.now()


def test_a_fixed_loop_runs_at_once_then_late_by_a_constant_offset(scheduler, clock):
    loop = start(scheduler, cadence=HOUR)
    assert len(serve(scheduler)) == 1
    for hours in (1, 2, 3):
        clock.time = START + hours * HOUR + Cadence(HOUR).jitter(loop.id) - 1
        assert serve(scheduler) == []
        clock.advance(1)
        assert len(serve(scheduler)) == 1


def test_a_loop_is_owed_one_run_however_many_were_missed(scheduler, clock):
    start(scheduler, cadence=300)
    serve(scheduler)
    clock.advance(8 * HOUR)
    assert len(serve(scheduler)) == 1


def test_loops_belong_to_their_conversation_and_return_with_it(scheduler, open_scheduler):
    loop = start(scheduler, cadence=300)
    scheduler.attach("second")
    assert scheduler.upcoming() == []
    resumed = open_scheduler("first")
    assert "1 loop resumed" in resumed.banner()
    assert [run.due.id for run in serve(resumed)] == [loop.id]


@pytest.mark.parametrize("cadence", [300, 31 * DAY, 0])
def test_a_loop_ends_after_seven_days_with_one_last_run(scheduler, clock, cadence):
    start(scheduler, cadence=cadence)
    serve(scheduler)
    clock.advance(7 * DAY)
    [last] = serve(scheduler)
    assert "last run" in last.note
    assert scheduler.entries() == []


def test_a_loop_that_expired_while_closed_gets_no_last_run(scheduler, open_scheduler, clock):
    start(scheduler, cadence=300)
    clock.advance(7 * DAY)
    assert open_scheduler("first").upcoming() == []


def test_stopping_cancels_loops_for_good_and_keeps_jobs_and_reminders(scheduler, open_scheduler):
    start(scheduler, cadence=300)
    start(scheduler)
    run, queued = scheduler.claim(due_now(scheduler)[0]), due_now(scheduler)[0]
    kept = {start(scheduler, is_reminder=True).id, add_job(scheduler, "check --every 1m").id}
    assert scheduler.stop_loops() == "Loop stopped · 2 scheduled tasks cancelled"
    scheduler.finish(run, Ending("interrupted"))
    assert scheduler.claim(queued) is None
    assert {entry.id for entry in open_scheduler("first").entries()} == kept
    assert scheduler.stop_loops() == ""


def test_a_conversation_has_at_most_fifty_loops(scheduler):
    for _ in range(50):
        start(scheduler, cadence=60)
    with pytest.raises(ConfigError, match="at most 50 loops"):
        start(scheduler, cadence=60)


@pytest.mark.parametrize(("asked", "held"), [(-1, 60), (59, 60), (61.4, 61), (3600, 3600), (10**400, 3600)])
def test_a_wakeup_is_held_to_its_limits_and_never_jittered(scheduler, asked, held):
    start(scheduler)
    iterate(scheduler, (asked, False))
    assert wait(scheduler) == held


def test_a_conversation_has_one_pending_wakeup(scheduler):
    start(scheduler)
    second = start(scheduler)
    iterate(scheduler, (100, False), (200, False))
    assert [(due.id, due.time) for due in scheduler.upcoming()] == [(second.id, START + 200)]


def test_an_iteration_is_told_how_many_quiet_ones_came_in_a_row(scheduler):
    start(scheduler)
    iterate(scheduler, (60, True), (90, True))
    assert "1 quiet iteration " in iterate(scheduler, (60, True))
    assert "2 quiet iterations" in iterate(scheduler, (60, False))
    assert "quiet iteration" not in iterate(scheduler, (60, False))


def test_a_silent_iteration_gets_one_safety_check_and_a_second_ends_the_loop(scheduler):
    start(scheduler)
    iterate(scheduler)
    assert wait(scheduler) == 1200
    assert "safety check" in iterate(scheduler, (60, False))
    assert "safety check" not in iterate(scheduler)
    iterate(scheduler)
    assert scheduler.entries() == []


def test_an_iteration_cut_off_by_exit_comes_back_as_the_safety_check(scheduler, open_scheduler):
    start(scheduler)
    scheduler.claim(due_now(scheduler)[0])
    resumed = open_scheduler("first")
    assert wait(resumed) == 1200
    assert "safety check" in iterate(resumed)


def test_the_default_task_is_the_first_loop_md_that_is_not_empty(project, home):
    folders = [
        project.root / ".agent",
        project.root / ".commandcode",
        project.settings_folder,
        home / ".commandcode",
    ]
    paths = [write(folder / "loop.md", f"Task {number}") for number, folder in enumerate(folders)]
    for number, path in enumerate(paths):
        assert default_task(project)[1].endswith(f"Task {number}")
        write(path, " \n")
    assert default_task(project) == ("built-in", BUILT_IN)


def test_a_long_loop_md_is_cut_between_characters(project):
    write(project.root / ".agent" / "loop.md", "a" + "é" * 20_000)
    task = default_task(project)[1]
    assert task.count("é") == 12_499
    assert "cut here" in task


def test_a_project_s_loop_md_may_not_lead_outside(project, tmp_path):
    (project.root / ".agent").mkdir()
    (project.root / ".agent" / "loop.md").symlink_to(write(tmp_path / "private.txt", "Private."))
    with pytest.raises(ConfigError, match="outside the project"):
        default_task(project)
