"""The real host process: how it starts, ends, dies and is replaced."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import superagent as package
from superagent.core.project import find_project
from superagent.export.resident.control import host_status, stop_host
from superagent.export.resident.places import host_folder
from superagent.export.resident.plugins import plugin_client, plugin_settings
from superagent.export.resident.starting import is_locked
from tests.export.resident.rig import call, from_host, is_alive, start_client
from tests.support.files import children_of, wait_until, write
from tests.support.program import superagent
from tests.support.resident import cold_command, run_client, running_host
from tests.support.session import active_hook, handler, recorded

# It notes its payload, and then waits for a file that is named `go`.
WAITING_GATE = "cat >> seen; touch started; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture
def waiting_gate(project):
    folder = active_hook(project, "gate", handler("pre_tool", WAITING_GATE))
    yield folder
    write(folder / "go", "")


def test_first_use_starts_it_in_a_private_folder_and_stop_ends_it(project, home, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOME", str(home / ("long name " * 20) / "it's"))
    project = find_project(project.root)
    folder = active_hook(project, "gate", handler("pre_tool", "env > variables; cat >> seen"))
    assert "not running" in superagent(project, "host", "status").stdout
    try:
        assert run_client(project, call("first")).stdout == "{}\n"
        assert "SUPERAGENT_START_HOST" not in (folder / "variables").read_text()
        pid = host_status(project.settings_folder)["pid"]
        assert from_host(project, call("second")) == {}

        status = superagent(project, "host", "status").stdout
        assert f"process {pid}" in status
        assert "Requests: 1 so far" in status
        assert stat.S_IMODE(host_folder(project.settings_folder).stat().st_mode) == 0o700
        assert [payload["args"]["command"] for payload in recorded(folder / "seen")] == ["first", "second"]
    finally:
        stopped = superagent(project, "host", "stop")
    assert "Stopped" in stopped.stdout
    wait_until(lambda: not is_alive(pid))
    assert (host_folder(project.settings_folder) / "log").read_text() == ""


def test_switched_off_it_does_not_start(project):
    assert run_client(project, call(), SUPERAGENT_HOST="off").stdout == "{}\n"
    assert not host_folder(project.settings_folder).exists()


def test_other_words_after_host_are_still_a_prompt(project, model_server):
    model_server.script("Hosted.")
    done = superagent(project, "--base-url", model_server.url, "--model", "scripted", "host", "the", "site")
    assert done.stdout == "Hosted.\n"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "terminated"])
def test_its_death_blocks_the_running_call_and_the_next_one_starts_another(project, waiting_gate, number):
    pid = running_host(project)["pid"]
    with start_client(project, call("first")) as client:
        wait_until((waiting_gate / "started").exists)
        os.kill(pid, number)
        stdout, stderr = client.communicate(timeout=30)
    assert (client.returncode, stdout) == (2, "")
    assert "host ended" in stderr

    write(waiting_gate / "go", "")
    wait_until(lambda: not is_alive(pid))
    assert run_client(project, call("second")).stdout == "{}\n"
    assert [payload["args"]["command"] for payload in recorded(waiting_gate / "seen")] == ["first", "second"]
    assert host_status(project.settings_folder)["pid"] != pid


def test_a_host_that_hangs_is_killed_so_that_both_clients_block(project, tmp_path, waiting_gate, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOST_HANG", "1")
    pid = running_host(project)["pid"]
    settings = plugin_settings(project.settings_folder, cold_command(project)) | {"socket": "socket"}
    ending = f"process.exit((await fireHooks({json.dumps(settings)}, {json.dumps(call())})).code);"
    plugin = write(tmp_path / "plugin.mjs", plugin_client() + ending)

    with (
        start_client(project, call()) as client,
        subprocess.Popen(["node", plugin], cwd=host_folder(project.settings_folder)) as node,
    ):
        wait_until(lambda: (waiting_gate / "seen").exists() and len(recorded(waiting_gate / "seen")) == 2)
        os.kill(pid, signal.SIGSTOP)
        assert (client.wait(timeout=30), node.wait(timeout=30)) == (2, 2)
    assert len(recorded(waiting_gate / "seen")) == 2


def test_stop_lets_a_running_call_finish(project, waiting_gate):
    pid = running_host(project)["pid"]
    with start_client(project, call()) as client:
        wait_until((waiting_gate / "started").exists)
        assert stop_host(project.settings_folder)["running"] == 1
        write(waiting_gate / "go", "")
        assert client.communicate(timeout=30) == ("{}\n", "")
    wait_until(lambda: not is_alive(pid))


def test_it_exits_when_idle_and_leaves_no_process(project, monkeypatch):
    monkeypatch.setenv("SUPERAGENT_HOST_IDLE", "1")
    active_hook(project, "gate", handler("pre_tool", "node gate.js"), files={"gate.js": ""})
    pid = running_host(project)["pid"]
    run_client(project, call())
    children = children_of(pid)

    wait_until(lambda: not any(map(is_alive, [pid, *children])))
    assert not is_locked(project.settings_folder)


def test_a_host_of_another_version_is_replaced(project, tmp_path):
    old_pid = running_host(project)["pid"]
    copy = tmp_path / "other" / "superagent"
    shutil.copytree(Path(package.__file__).parent, copy)
    write(copy / "__init__.py", '__version__ = "99.0"\n')
    _, *words = cold_command(project)
    command = [
        "/bin/sh",
        copy / "export/resident/client.sh",
        sys.executable,
        "-P",
        "-m",
        "superagent",
        *words,
    ]

    def version_after_a_call():
        env = os.environ | {"PYTHONPATH": str(copy.parent)}
        assert subprocess.check_output(command, input=json.dumps(call()), env=env, text=True) == "{}\n"
        return host_status(project.settings_folder)["version"]

    assert version_after_a_call() == "99.0"
    wait_until(lambda: not is_alive(old_pid))
    write(copy / "__init__.py", '__version__ = "100.0"\n')  # An upgrade in place.
    assert version_after_a_call() == "100.0"
    with (copy / "export/fire/firing.py").open("a") as module:  # As in an editable installation.
        module.write("\n")
    wait_until(lambda: not is_locked(project.settings_folder))
