import json
import plistlib
import re
import shlex
import subprocess

import pytest

from tests.support.files import REPOSITORY, write
from tests.support.model_server import call, error
from tests.support.program import superagent
from tests.support.schedules import add, cron, listed, logged, write_tick_hook
from tests.support.session import active_hook, handler


def run_now(project, job_id, *flags):
    cron(project, "trigger", job_id)
    return superagent(project, *flags, "cron", "run", "--once")


def test_a_job_is_added_listed_paused_and_cancelled(project):
    job_id = add(
        project, "check the deploy", "--cron", "0 9 * * *", "--tz", "Asia/Tokyo", "--label", "deploy"
    )
    [job] = listed(project)
    assert (job["id"], job["task"], job["state"], job["last_run"]) == (
        job_id,
        "check the deploy",
        "active",
        None,
    )
    cron(project, "pause", job_id)
    assert re.search(f"{job_id}.*paused.*deploy", cron(project, "list"))
    cron(project, "resume", job_id)
    assert listed(project)[0]["next_run"]
    cron(project, "cancel", job_id)
    assert listed(project) == []


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["check", "--every", "soon"], "5m"),
        (["check", "--cron", "* * *"], "*/5 * * * *"),
        (["check", "--cron", "@daily", "--tz", "Nowhere9"], "Europe/Berlin"),
        (["check"], "--every 5m"),
        (["/permissions bypass", "--every", "5m"], "/permissions"),
        (["/hlep", "--every", "5m"], "/help"),
        (["check", "--every", "5m", "--temporal", "nowhere"], "HOST:PORT"),
    ],
)
def test_bad_input_gets_advice_and_makes_no_job(project, words, advice):
    result = superagent(project, "cron", "add", *words)
    assert (result.returncode, advice in result.stderr) == (2, True), result.stderr
    assert not (project.root / ".agent" / "cron.json").exists()


def test_next_prints_the_coming_times(project):
    times = cron(project, "next", "30 2 * * *", "--tz", "America/New_York", "--from", "2026-03-07", "-n", "2")
    assert times == "2026-03-07T02:30:00-05:00\n2026-03-08T03:00:00-04:00\n"


def test_a_one_shot_run_manages_jobs_but_fires_nothing_and_refuses_loops(project):
    ticks = write_tick_hook(project)
    created = superagent(project, "--activate", "tick", "/loop add /tick --every 1h").stdout
    job_id = re.match(r"Cron job created: (\w{8})", created)[1]
    cron(project, "trigger", job_id)
    assert job_id in superagent(project, "--activate", "tick", "/loop list").stdout
    refused = superagent(project, "/loop 5m check")
    assert (refused.returncode, "needs the REPL" in refused.stderr) == (1, True)
    assert superagent(project, f"/loop cancel {job_id}").returncode == 0
    assert (ticks(), listed(project)) == ([], [])


def test_a_committed_job_runs_only_after_approval(project):
    job = {"id": "late", "prompt": "/help", "at": "2020-01-01T00:00"}
    write(project.root / ".agent" / "cron.json", {"jobs": [job]})
    assert "cron approve late" in superagent(project, "cron", "run", "--once").stderr
    assert (superagent(project, "cron", "trigger", "late").returncode, logged(project)) == (2, [])
    assert "prompt: /help" in cron(project, "approve", "all")
    assert "/loop" in cron(project, "run", "--once")


def test_each_run_is_a_fresh_conversation_that_gets_the_last_answer(project, model_server):
    model_server.script("Three pods are up.", "Still three.", "Four now.")
    first, second = add(project, "count pods", "--every", "1h"), add(project, "count more", "--every", "1h")
    cron(project, "trigger", first)
    assert "Three pods are up." in run_now(project, second, *model_server.flags).stdout
    run_now(project, first, *model_server.flags)
    prompts = [request["messages"][1:] for request in model_server.requests]
    assert [len(messages) for messages in prompts] == [1, 1, 1]
    assert ["Three pods" in messages[0]["content"] for messages in prompts] == [False, False, True]
    runs = logged(project)
    assert len({run["conversation"] for run in runs}) == 3
    assert all(run["tokens"] > 0 and run["outcome"] == "done" for run in runs)
    assert runs[0]["conversation"] in cron(project, "log")


def test_an_unattended_run_that_needs_approval_is_denied_and_logged_so(project, model_server):
    model_server.script(call("bash", command="touch made"), "I could not.")
    result = run_now(project, add(project, "make it", "--every", "1h"), *model_server.flags)
    assert (result.returncode, (project.root / "made").exists()) == (1, False)
    assert [run["outcome"] for run in logged(project)] == ["needs approval"]


def test_a_failed_run_is_logged_with_its_cause(project, model_server):
    model_server.script(error(400, "No such model."))
    assert run_now(project, add(project, "check", "--every", "1h"), *model_server.flags).returncode == 1
    assert re.search("failed.*No such model", cron(project, "log"))


@pytest.mark.parametrize("switch", ["SUPERAGENT_DISABLE_CRON", "COMMANDCODE_DISABLE_CRON"])
def test_the_kill_switch_removes_the_command_and_the_tools(project, model_server, monkeypatch, switch):
    job_id = add(project, "/help", "--every", "1h")
    monkeypatch.setenv(switch, "1")
    assert switch in run_now(project, job_id).stderr
    assert superagent(project, "/loop list").returncode != 0
    superagent(project, *model_server.flags, "hello")
    assert not [name for name in model_server.tool_names if "cron" in name]
    assert logged(project) == []


def test_the_unit_s_command_serves_the_jobs_and_holds_no_key(project, model_server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-dummy-key")
    flags = [*model_server.flags, "--permission-mode", "acceptEdits", "--allow", "bash(touch 100%*)"]
    printed = superagent(project, *flags, "cron", "service", "--format", "systemd")
    assert "sk-dummy-key" not in printed.stdout + printed.stderr
    assert "does not get the key" in printed.stderr
    assert '"--allow=bash(touch 100%%*)"' in printed.stdout

    unit = printed.stdout.replace("%%", "%")
    argv = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    environment = dict(pair.split("=", 1) for pair in re.findall('Environment="(.*)"', unit))
    model_server.script(call("bash", command="touch 100%"))
    cron(project, "trigger", add(project, "make it", "--every", "1h"))
    subprocess.run([*argv, "--once"], cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert (project.root / "100%").exists()

    plist = plistlib.loads(
        superagent(project, *flags, "cron", "service", "--format", "launchd").stdout.encode()
    )
    assert (plist["ProgramArguments"], plist["EnvironmentVariables"]) == (argv, environment)


def test_the_documented_file_loads(project):
    page = (REPOSITORY / "docs" / "scheduling.md").read_text()
    example = json.loads(re.search("```json\n(.*?)```", page, re.DOTALL)[1])
    write(project.root / ".agent" / "cron.json", example)
    assert [job["state"] for job in listed(project)] == ["not approved"]


def test_continue_passes_over_the_daemons_conversations(project, model_server):
    superagent(project, *model_server.flags, "my own work")
    cron(project, "trigger", add(project, "poll", "--every", "1h"))
    superagent(project, *model_server.flags, "cron", "run", "--once")
    superagent(project, *model_server.flags, "--continue", "go on")
    assert len(model_server.requests) == 3
    assert model_server.requests[-1]["messages"][1]["content"] == "my own work"


def test_a_shells_quotes_do_not_reach_a_task(project):
    superagent(project, "/loop", "add", """check Bob's "big" PR""", "--every", "5m")
    assert listed(project)[0]["task"] == """check Bob's "big" PR"""


def test_a_service_is_refused_a_bad_rule_and_the_calendar_may_end(project):
    assert superagent(project, "--allow", "bash(git *", "cron", "service").returncode == 2
    run = superagent(project, "cron", "next", "@yearly", "--from", "8999-01-01", "-n", "2000")
    assert run.returncode == 0 and run.stdout.splitlines()[-1].startswith("9999")


def test_a_gate_holds_under_the_daemon(project, model_server):
    active_hook(project, "wall", handler("pre_tool", "exit 2"))
    cron(project, "trigger", add(project, "poll", "--every", "1h"))
    model_server.script(call("system_date"))
    superagent(project, *model_server.flags, "cron", "run", "--once")
    assert 'Hook "wall" denied' in model_server.tool_results[0]
