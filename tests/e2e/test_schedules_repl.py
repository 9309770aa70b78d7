import json
import signal
import threading
import time

import pytest

from superagent.system.storage import write_json
from tests.support.files import write
from tests.support.model_server import call, stall
from tests.support.schedules import add, cron, listed, logged, write_tick_hook
from tests.support.terminal import Terminal

RUNNING = "cron: running scheduled job → "
STOPPED = "Loop stopped · 1 scheduled task cancelled"


def make_the_loop_due(project):
    """The shortest cadence is a minute, which no test should wait for."""
    [path] = project.state_folder.glob("schedules/loops/*.json")
    stored = json.loads(path.read_text())
    [loop] = stored["records"].values()
    loop["due"] = time.time()
    write_json(path, stored)


def test_a_loop_runs_at_once_fires_again_under_a_draft_and_stops_on_esc(project, model_server):
    model_server.script("First look.", "Second look.", "Got your line.")
    with Terminal(project, *model_server.flags) as terminal:
        terminal.enter("/loop 12h check the deploy")
        terminal.expect("First look.")
        terminal.wait_for_prompt()
        terminal.type("half a li")
        make_the_loop_due(project)
        terminal.expect("Second look.")
        terminal.expect(f"{RUNNING}check the deploy", times=2)
        terminal.wait_until(lambda: "❯ half a li" in terminal.screen.rpartition("Second look.")[2])
        terminal.type("ne")
        terminal.press("enter")
        terminal.expect("Got your line.")
        assert model_server.requests[-1]["messages"][-1]["content"] == "half a line"
        terminal.wait_for_prompt()
        terminal.press("esc")
        terminal.expect(STOPPED)
        terminal.enter("/loop list")
        terminal.expect("Nothing is scheduled.")


def test_continue_brings_back_a_loop_that_was_not_stopped(project):
    ticks = write_tick_hook(project)
    with Terminal(project, "--activate", "tick") as terminal:
        terminal.enter("/loop 12h /tick a")
        terminal.expect("ticked a")
        terminal.wait_for_prompt()
        terminal.press("ctrl-d")
        assert terminal.wait_exit() == 0
    make_the_loop_due(project)
    with Terminal(project, "--activate", "tick", "--continue") as terminal:
        terminal.expect("1 loop resumed")
        terminal.expect("ticked a")
    assert len(ticks()) == 2


@pytest.mark.parametrize("key", ["esc", "ctrl-c"])
def test_interrupting_an_iteration_stops_the_loop_and_keeps_jobs(project, model_server, key):
    job_id = add(project, "/help", "--every", "1h")
    model_server.script(stall("Looking"))
    with Terminal(project, *model_server.flags) as terminal:
        terminal.expect("1 scheduled job · ")
        terminal.enter("/loop watch the build")
        terminal.wait_until(model_server.stalled.is_set)
        terminal.press(key)
        terminal.expect(STOPPED)
    assert [job["id"] for job in listed(project)] == [job_id]
    assert [run["outcome"] for run in logged(project)] == ["interrupted"]


def test_an_esc_that_closes_a_question_leaves_the_loop(project, model_server):
    model_server.script(call("bash", command="touch made"))
    with Terminal(project, *model_server.flags) as terminal:
        terminal.enter("/loop 12h make it")
        terminal.expect("this conversation")
        terminal.press("esc")
        terminal.enter("/loop stop")
        terminal.expect(STOPPED)
        assert "No loop is running" not in terminal.text
    assert not (project.root / "made").exists()


def test_keys_typed_ahead_approve_nothing(project, model_server):
    job_id, typed = add(project, "make it", "--every", "1h"), threading.Event()
    model_server.script(lambda _: typed.wait(60) and call("bash", command="touch made"))
    with Terminal(project, *model_server.flags) as terminal:
        terminal.wait_for_prompt()
        cron(project, "trigger", job_id)
        terminal.wait_until(lambda: model_server.requests)
        terminal.type("y1")
        terminal.press("enter")
        typed.set()
        terminal.expect("this conversation")
        terminal.press("esc")
        terminal.wait_until(lambda: logged(project))
    assert not (project.root / "made").exists()


def test_a_job_survives_a_kill_right_after_its_confirmation(project):
    with Terminal(project) as terminal:
        terminal.enter("/loop add /help --every 1h")
        terminal.expect("Cron job created")
        terminal.process.kill(signal.SIGKILL)
    assert [(job["task"], job["state"]) for job in listed(project)] == [("/help", "active")]


def test_the_repl_offers_a_job_from_the_file(project):
    write_tick_hook(project)
    write(project.root / ".agent" / "cron.json", {"jobs": [{"prompt": "/tick a", "at": "2020-01-01"}]})
    with Terminal(project, "--activate", "tick") as terminal:
        terminal.expect("Let it run on this machine?")
        terminal.press("down", "enter")
        terminal.expect("ticked a")
