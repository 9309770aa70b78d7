"""Schedules in the whole application, on a clock that the test moves."""

import asyncio
import re
from contextlib import AsyncExitStack
from functools import partial

import pytest

from superagent.app import App, Config
from superagent.daemon.scheduled import run_due
from superagent.dispatch import Input
from superagent.schedule.scheduler import Scheduler
from tests.schedule.driving import due_now, outcomes
from tests.support.files import until, write, write_hook
from tests.support.model_server import call, error, stall
from tests.support.schedules import write_tick_hook


@pytest.fixture
async def start(project, console, clock, model_server, monkeypatch):
    monkeypatch.setattr("superagent.app.Scheduler", partial(Scheduler, clock=clock))
    async with AsyncExitStack() as stack:

        async def started(*hooks, **flags):
            model = {"base_url": model_server.url, "model": "scripted", "in_repl": True}
            config = Config(project, activate=hooks, **(model | flags))
            return await stack.enter_async_context(App(config, console))

        yield started


@pytest.fixture
def notifications(project):
    handler = {"event": "notification", "command": 'cat >> "$SUPERAGENT_CWD/heard"'}
    write_hook(project, "listen", {"event_hooks": [handler]})
    return write(project.root / "heard", "").read_text


async def enter(app, line):
    return await app.dispatch(Input(line))


async def fire(app, after=0):
    app.scheduler.clock.advance(after)
    return [await run_due(app, due) for due in due_now(app.scheduler)]


def last_prompt(model_server):
    return [each for each in model_server.requests[-1]["messages"] if each["role"] == "user"][-1]["content"]


async def test_a_job_s_command_passes_its_pre_command_handler(start, project, console):
    ticks = write_tick_hook(project)
    gate = {"event": "pre_command", "command": 'grep -q "tick no" && exit 2 || exit 0', "matches": {}}
    write_hook(project, "gate", {"event_hooks": [gate]})
    app = await start("tick")
    for name in ("yes", "no"):
        await enter(app, f"/loop add /tick {name} --every 1m")
    app = await start("tick", "gate")
    await fire(app, after=60)
    assert (ticks(), sorted(outcomes(app.scheduler))) == ([("yes",)], ["done", "failed"])
    assert "cron: running scheduled job → /tick yes" in console.text


@pytest.mark.parametrize("line", ["/loop 1m make it", "/loop add make it --every 1m"])
async def test_a_tool_gate_holds_in_a_scheduled_run(start, project, model_server, line):
    write_hook(
        project, "gate", {"event_hooks": [{"event": "pre_tool", "command": "echo Never. >&2; exit 2"}]}
    )
    app = await start("gate", permission_mode="bypass")
    model_server.script(call("bash", command="touch made"))
    await enter(app, line)
    await fire(app, after=60)
    assert "Never." in model_server.tool_results[0]
    assert not (project.root / "made").exists()


async def test_a_scheduled_prompt_is_marked_untrusted(start, model_server):
    app = await start()
    await enter(app, "/loop 5m check the deploy")
    await fire(app)
    assert last_prompt(model_server) == "check the deploy"  # The user has just typed it.
    await fire(app, after=600)
    assert re.search("untrusted.*check the deploy", last_prompt(model_server), re.DOTALL)


@pytest.mark.parametrize(("line", "rounded"), [("/loop 7m check", True), ("/loop 6m check", False)])
async def test_the_confirmation_says_when_the_interval_changed(start, line, rounded):
    text = (await enter(await start(), line)).text
    assert "every 6m" in text
    assert ("7m was rounded to 6m" in text) == rounded


@pytest.mark.parametrize(("mode", "warns"), [("default", True), ("acceptEdits", True), ("bypass", False)])
async def test_a_loop_says_when_the_mode_will_ask(start, mode, warns):
    assert ("ask first" in (await enter(await start(permission_mode=mode), "/loop 5m check")).text) == warns


@pytest.mark.parametrize(
    ("flags", "line", "reason"),
    [
        ({"permission_mode": "plan"}, "/loop 5m check", "plan mode"),
        ({"in_repl": False}, "/loop check", "needs the REPL"),
        ({}, "/loop 5m /permissions bypass", "/permissions"),
        ({}, "/loop 5m /loop 5m check", "/loop"),
        ({"base_url": None, "model": None}, "/loop 5m check", "needs a model"),
        ({}, "/loop 32d check", "at most 31 days"),
    ],
)
async def test_a_refused_loop_makes_no_task(no_model, start, flags, line, reason):
    app = await start(**flags)
    outcome = await enter(app, line)
    assert (outcome.status, reason in outcome.text) == ("failed", True)
    assert (app.scheduler.entries(), app.agent.conversation.stored) == ([], False)


async def test_the_default_task_is_read_again_for_each_iteration(start, project, model_server):
    app = await start()
    await enter(app, "/loop 15m")
    await fire(app)
    assert "Start nothing unrelated" in last_prompt(model_server)
    write(project.root / ".agent" / "loop.md", "/clear the queue")
    await fire(app, after=3600)
    assert "/clear the queue" in last_prompt(model_server)


async def test_a_self_paced_loop_runs_until_the_model_stops_it(start, console, model_server):
    app = await start()
    await enter(app, "hello")
    assert "schedule_wakeup" not in model_server.tool_names
    model_server.script(
        call("schedule_wakeup", delay_seconds=5, reason="CI is running", quiet=True), "Waiting."
    )
    model_server.script(call("schedule_wakeup", stop=True, reason="Merged"), "Finished.")
    await enter(app, "/loop tend the pull request")
    await fire(app)
    assert "Next iteration in 1m · CI is running" in console.text
    assert await fire(app, after=59) == []
    await fire(app, after=1)
    assert "1 quiet iteration" in last_prompt(model_server)
    await enter(app, "hello")
    assert (app.scheduler.entries(), "schedule_wakeup" in model_server.tool_names) == ([], False)


async def test_a_quiet_check_costs_no_request(start, project, model_server):
    app = await start()
    await enter(app, '/loop add read it --every 1m --if "test -e ready" --max-runs 1')
    await fire(app, after=60)
    assert model_server.requests == []
    write(project.root / "ready", "")
    await fire(app, after=60)
    assert (outcomes(app.scheduler), app.scheduler.entries()) == (["skipped", "done"], [])


async def test_a_job_cancelled_during_its_check_does_not_run(start, model_server):
    app = await start()
    await enter(app, '/loop add read it --every 1m --if "rm .agent/cron.json"')
    await fire(app, after=60)
    assert (outcomes(app.scheduler), model_server.requests) == (["skipped"], [])


async def test_a_broken_check_fails_and_five_failures_notify(start, notifications):
    app = await start("listen")
    await enter(app, "/loop add read it --every 1m --if ./no-such-check")
    for _ in range(6):
        await fire(app, after=60)
    assert outcomes(app.scheduler) == ["failed"] * 5
    await until(lambda: "paused after 5 failures" in notifications())


async def test_a_due_reminder_notifies(start, notifications):
    app = await start("listen")
    await enter(app, "/loop add stand up --at +10m")
    await fire(app, after=600)
    await until(lambda: "Reminder: stand up" in notifications())
    assert app.scheduler.entries() == []


async def test_a_question_notifies_and_is_denied_after_five_minutes(
    start, project, console, clock, model_server, notifications
):
    app = await start("listen")
    console.answers, console.choose = [], lambda *_, **__: asyncio.Event().wait()
    model_server.script(call("bash", command="touch made"))
    await enter(app, "/loop 5m make it")
    run = asyncio.create_task(fire(app))
    await until(lambda: clock.sleeps == [300] and notifications())
    assert not run.done()
    clock.advance(300)
    await run
    assert (outcomes(app.scheduler), (project.root / "made").exists()) == (["needs approval"], False)


async def test_a_cancelled_run_is_logged_as_interrupted(start, model_server):
    app = await start()
    model_server.script(stall("Thinking"))
    await enter(app, "/loop add check --every 1m")
    run = asyncio.create_task(fire(app, after=60))
    await until(model_server.stalled.is_set)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert (outcomes(app.scheduler), app.scheduler.entries()[0].state) == (["interrupted"], "active")


async def test_the_model_creates_lists_and_cancels(start, model_server):
    app = await start()
    model_server.script(
        call("cron_create", slash="/help", every_seconds=90, cron="", label="mine"),
        call("cron_create", prompt="check", every_seconds=90, scope="conversation"),
        call("cron_create", prompt="stand up", at="15:30", scope="conversation"),
        call("cron_list"),
    )
    await enter(app, "schedule things")
    job, loop, reminder, listing = model_server.tool_results
    assert re.match(r"Cron job created: \w{8} · every 1m30s", job)
    assert re.match(r"Loop started: \w{8} · every 2m", loop)
    assert "15:30" in reminder
    ids = [entry.id for entry in app.scheduler.entries()]
    assert [each in listing for each in ids] == [True] * 3
    model_server.script("Noted.", [call("cron_cancel", id=ids[0]), call("cron_delete", id=ids[2])])
    await enter(app, "thanks")
    await enter(app, "cancel two")
    assert [entry.task for entry in app.scheduler.entries()] == ["stand up"]


@pytest.mark.parametrize(
    ("flags", "args", "reason"),
    [
        ({}, {"prompt": "/permissions bypass", "every_seconds": 5}, "/permissions"),
        ({}, {"prompt": "check", "every_seconds": 5, "if": "true"}, "Only the user"),
        ({}, {"prompt": "check"}, "exactly one"),
        ({}, {"prompt": "check", "every_seconds": -5}, "5m"),
        ({}, {"prompt": "check", "cron": "daily"}, "five fields"),
        ({}, {"prompt": "check", "cron": "@yearly", "scope": "conversation"}, "7 days"),
        ({"in_repl": False}, {"prompt": "check", "at": "+1m", "scope": "conversation"}, "needs the REPL"),
        ({"permission_mode": "plan"}, {"prompt": "check", "every_seconds": 5}, "lan mode"),
    ],
)
async def test_a_refused_call_tells_the_model_why(start, model_server, flags, args, reason):
    app = await start(**flags)
    model_server.script(call("cron_create", **args))
    await enter(app, "schedule it")
    assert reason in model_server.tool_results[0]
    assert app.scheduler.entries() == []


@pytest.mark.parametrize("key", ["prompt", "slash"])
async def test_the_user_is_asked_before_the_model_schedules_a_hook_command(
    start, project, console, model_server, key
):
    write_tick_hook(project)
    app = await start("tick")
    console.answers = ["no"]
    model_server.script(call("cron_create", **{key: " /tick a"}, every_seconds=5))
    await enter(app, "schedule it")
    assert "/tick a" in console.questions[0]
    assert app.scheduler.entries() == []


async def test_runs_that_fail_after_a_denial_still_pause_the_job(start, model_server):
    app = await start()
    await enter(app, "/loop add check --every 1m")
    for _ in range(5):
        model_server.script(call("bash", command="touch a"), error(400))
        await fire(app, 60)
    assert outcomes(app.scheduler) == ["needs approval"] * 5
    assert app.scheduler.entries()[0].state == "paused"


async def test_an_argument_that_cron_create_would_drop_is_refused(start):
    app = await start()
    result = await app.agent.pipeline.call(
        "cron_create", {"prompt": "x", "cron": "@daily", "tz": "Asia/Tokyo"}
    )
    assert '"tz"' in result.text and app.scheduler.entries() == []


async def test_a_bug_during_a_run_is_logged_and_fails_only_that_run(start, project, console, monkeypatch):
    app = await start()
    await enter(app, "/loop add /help --every 1m")

    async def broken(entered):
        raise KeyError("private detail")

    with monkeypatch.context() as patch:
        patch.setattr(app, "dispatch", broken)
        [outcome] = await fire(app, after=60)
    await fire(app, after=60)

    crash_log = project.settings_folder / "crash.log"
    assert (outcome.exit_code, outcomes(app.scheduler)) == (1, ["failed", "done"])
    assert str(crash_log) in console.text
    assert "KeyError: 'private detail'" in crash_log.read_text()
    assert app.scheduler.log.read()[0].text == "A bug in Superagent ended the run (KeyError)."


@pytest.mark.parametrize(
    ("line", "codes", "left"),
    [("/loop 1m check", [0, 0, 1], 0), ("/loop add check --every 1m", [0, 0, 0], 1)],
)
async def test_a_loop_s_runs_share_the_cost_limit_and_a_job_s_do_not(
    start, project, model_server, line, codes, left
):
    prices = {"scripted": {"input": 1, "output": 0}}
    write(project.settings_folder / "model-config.json", {"superagent": {"prices": prices}})
    model_server.tokens = (1000, 0, 0, 1)
    app = await start(max_cost=0.0025)
    await enter(app, line)
    ends = [outcome.exit_code for _ in range(3) for outcome in await fire(app, after=120)]
    assert (ends, len(app.scheduler.entries())) == (codes, left)
