"""Jobs that run while nobody watches: kills, failures, what the user learns later, and pruning."""

import os
import shutil
import time
from pathlib import Path

import pytest

from superagent.agent import conversation as conversations
from superagent.agent.conversation import Conversation, list_conversations
from superagent.cli.root import _is_subcommand
from superagent.core.messages import text_message
from superagent.daemon.service import Service, systemd_unit
from superagent.schedule.unseen_runs import UnseenRuns
from tests.support.files import is_running, wait_until, write, write_hook
from tests.support.model_server import call
from tests.support.program import PROGRAM, superagent
from tests.support.schedules import add, cron, running
from tests.support.terminal import Terminal


def add_due_job(project, task):
    cron(project, "trigger", add(project, task, "--every", "3d"))


def pid_in(path):
    return int(wait_until(lambda: path.exists() and path.read_text().strip(), 60))


@pytest.mark.parametrize("stuck_in", ["hook", "shell"])
def test_what_a_killed_daemon_waits_for_ends_with_it(project, model_server, stuck_in):
    # Its input ends only once it is watched.
    hang = (
        "cat >/dev/null; timeout 100 sh -c 'echo $$ > \"$0\"; exec sleep 100' "
        + f"{project.root}/stuck; true"
    )
    leave = f"sleep 100 >/dev/null 2>&1 & echo $! > {project.root}/left"
    handlers = [{"event": "user_prompt", "command": leave}]
    if stuck_in == "hook":
        handlers.append({"event": "pre_tool", "command": hang})
    write_hook(project, "h", {"event_hooks": handlers})
    model_server.script(call("bash", command=hang))
    add_due_job(project, "work")
    flags = [*model_server.flags, "--activate", "h", "--allow", "bash"]
    with running([PROGRAM, *flags, "cron", "run"], cwd=project.root):
        stuck = pid_in(project.root / "stuck")
    left = pid_in(project.root / "left")
    try:
        wait_until(lambda: not is_running(stuck))
        assert is_running(left)
    finally:
        os.kill(left, 9)


def test_a_job_that_cannot_start_fails_the_run(project):
    add_due_job(project, "work")
    write(project.state_folder / "schedules/running", "a file where the locks belong")
    result = superagent(project, "cron", "run", "--once")
    assert "did not start" in result.stderr
    assert result.returncode == 1


def test_the_log_and_the_next_repl_show_what_a_job_answered(project, model_server):
    model_server.script("3 tests fail")
    add_due_job(project, "run the tests")
    assert superagent(project, *model_server.flags, "cron", "run", "--once").returncode == 0
    assert "run the tests → 3 tests fail" in cron(project, "log")
    with Terminal(project) as terminal:
        terminal.expect("1 scheduled job · next run 20")
        terminal.expect("1 scheduled run since you last looked")
        terminal.expect("run the tests → 3 tests fail")
    assert UnseenRuns(project.state_folder / "schedules").take_report() == []


def test_the_first_format_of_unseen_runs_opens(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/unseen-runs/v1.json", tmp_path / "unseen.json")
    [note] = UnseenRuns(tmp_path).take_report()
    assert note.level == "warning"
    assert note.text.splitlines() == [
        "3 scheduled runs since you last looked, 1 needing attention · superagent cron log",
        "  run the tests → 3 tests fail (1 of 3 runs need attention)",
    ]


def test_a_typed_loop_starts_as_the_users_own_prompt_and_ctrl_c_stops_it(project, model_server):
    model_server.script("First look.")
    with Terminal(project, *model_server.flags) as terminal:
        terminal.enter("/loop 12h check the deploy")
        terminal.expect("First look.")
        assert model_server.requests[0]["messages"][-1]["content"] == "check the deploy"
        terminal.wait_for_prompt()
        terminal.press("ctrl-c")
        terminal.expect("Loop stopped")


def test_a_service_keeps_proxies_and_certificates_but_no_login(project, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "internal")
    monkeypatch.setenv("SSL_CERT_FILE", "/etc/company.pem")
    monkeypatch.setenv("HTTP_PROXY", "http://me:hunter2@127.0.0.1:9")
    unit = systemd_unit(Service(project, ["superagent"]))
    for line in ("https_proxy=http://127.0.0.1:9", "NO_PROXY=internal", "SSL_CERT_FILE=/etc/company.pem"):
        assert f'Environment="{line}"' in unit
    result = superagent(project, "cron", "service")
    assert "leaves out HTTP_PROXY" in result.stderr
    assert "hunter2" not in result.stdout + result.stderr


def stored(project, *, unattended, days_old=0):
    conversation = Conversation.new(project)
    if unattended:
        conversation.mark_unattended()
    conversation.append(text_message("user", "task"))
    conversation.close()
    age(conversation, days_old)
    return conversation


def age(conversation, days):
    then = time.time() - days * 86_400
    os.utime(conversation.path, (then, then))


def test_finding_the_latest_conversation_looks_at_no_run(project, monkeypatch):
    mine = stored(project, unattended=False, days_old=1)
    run = stored(project, unattended=True)
    assert [summary.id for summary in list_conversations(project)] == [mine.id, run.id]
    listed = []
    scandir = os.scandir
    monkeypatch.setattr(conversations.os, "scandir", lambda path: listed.append(path) or scandir(path))
    [latest] = list_conversations(project, limit=1)
    Conversation.open(project, latest.id).close()
    assert (latest.id, listed) == (mine.id, [mine.path.parent])


def test_prune_removes_only_old_runs_and_only_after_asking(project):
    old, of_first_release, talked_in, still_open = (
        stored(project, unattended=True, days_old=9) for _ in "1234"
    )
    of_first_release.path.rename(old.path.parents[1] / of_first_release.path.name)
    resumed = Conversation.open(project, talked_in.id[:8])
    resumed.append(text_message("user", "why did it fail?"))
    resumed.close()
    age(resumed, 9)
    kept = [
        talked_in,
        still_open,
        stored(project, unattended=True),
        stored(project, unattended=False, days_old=9),
    ]
    holder = Conversation.open(project, still_open.id)
    age(holder, 9)

    refused = superagent(project, "prune")
    assert (refused.returncode, "add --yes" in refused.stderr) == (2, True)
    assert len(list_conversations(project)) == 6
    assert "Removed 2 scheduled runs" in superagent(project, "prune", "--older-than", "8d", "--yes").stdout
    holder.close()
    assert {summary.id for summary in list_conversations(project)} == {each.id for each in kept}


@pytest.mark.parametrize(
    ("line", "is_subcommand"),
    [("prune", True), ("prune --older-than 3d -y", True), ("prune dead code", False), ("prune -y it", False)],
)
def test_prune_with_other_words_stays_a_prompt(line, is_subcommand):
    assert _is_subcommand(line.split()) == is_subcommand
