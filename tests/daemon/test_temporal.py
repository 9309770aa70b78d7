import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec

import pytest

from superagent.core.project import find_project
from tests.support.files import wait_until, write
from tests.support.program import PROGRAM, superagent
from tests.support.schedules import add, cron, daemon, listed, running, write_tick_hook

pytestmark = [
    pytest.mark.skipif(not find_spec("temporalio"), reason="the temporal extra is not installed"),
    pytest.mark.skipif(
        not shutil.which("temporal"), reason="the temporal program (temporalio-cli) is not on PATH"
    ),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@pytest.fixture
def temporal(project):
    """The flags that name a fresh development server."""
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    flags = ["--temporal", f"127.0.0.1:{port}"]
    with running(
        ["temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"], **quiet
    ):
        wait_until(lambda: superagent(project, "cron", "list", *flags).returncode == 0, 60)
        yield flags


def test_the_schedule_goes_on_when_one_of_two_workers_is_stopped(project, temporal, tmp_path):
    checkouts = {who: find_project(write(tmp_path / who / "project" / "README", "").parent) for who in "ab"}
    ticks = {who: write_tick_hook(checkout) for who, checkout in checkouts.items()}
    with ExitStack() as stack:
        workers = {
            who: stack.enter_context(daemon(checkout, *temporal, env=os.environ | {"WHO": who}))
            for who, checkout in checkouts.items()
        }
        job_id = add(project, "/tick shared", "--every", "1s", *temporal)
        wait_until(lambda: ticks["a"]() and ticks["b"](), 90)
        workers["a"].terminate()
        assert workers["a"].wait(30) == 0
        before = len(ticks["b"]())
        wait_until(lambda: len(ticks["b"]()) >= before + 3, 90)
        [job] = wait_until(lambda: listed(project, *temporal))
        assert (job["id"], job["task"], job["schedule"]) == (job_id, "/tick shared", "every 1s")
        cron(project, "cancel", job_id, *temporal)
        wait_until(lambda: not listed(project, *temporal))
    assert not (project.root / ".agent").exists()


def test_a_worker_keeps_its_own_rules_and_gets_the_last_answer(project, temporal, model_server):
    add(project, "/permissions bypass", "--at", "+1s", *temporal)
    add(project, "count pods", "--every", "1s", "--max-runs", "2", *temporal)
    model_server.script("Three pods are up.")
    with (project.root / "errors").open("w") as errors:
        argv = [PROGRAM, *model_server.flags, "cron", "run", *temporal]
        with running(argv, cwd=project.root, stderr=errors):
            wait_until(lambda: len(model_server.requests) == 2, 60)
            wait_until(lambda: (project.root / "errors").read_text().count("cannot be scheduled"), 60)
    errors = (project.root / "errors").read_text()
    assert (errors.count("→ /permissions"), "Traceback" in errors) == (1, False), errors
    assert "Three pods are up." in model_server.requests[1]["messages"][1]["content"]


def test_cron_and_at_keep_their_times(project, temporal):
    add(project, "yearly", "--cron", "30 9 1 1 *", "--tz", "Asia/Tokyo", *temporal)
    add(project, "once", "--at", "2040-05-06T07:08:09Z", *temporal)
    wait_until(lambda: len(listed(project, *temporal)) == 2)
    times = {
        job["task"]: datetime.fromisoformat(job["next_run"]).astimezone(UTC)
        for job in listed(project, *temporal)
    }
    assert f"{times['yearly']:%m-%d %H:%M}" == "01-01 00:30"
    assert times["once"].isoformat() == "2040-05-06T07:08:09+00:00"


def test_temporals_own_variable_chooses_the_namespace(project, temporal):
    run = superagent(project, "cron", "list", *temporal, env=os.environ | {"TEMPORAL_NAMESPACE": "elsewhere"})
    assert run.returncode == 1 and "elsewhere" in run.stderr


def test_a_missing_server_and_a_shell_check_are_refused(project):
    flags = ["cron", "add", "check", "--every", "1h", "--temporal", f"127.0.0.1:{free_port()}"]
    assert "No Temporal server answers" in superagent(project, *flags).stderr
    assert "--if does not work" in superagent(project, *flags, "--if", "true").stderr
