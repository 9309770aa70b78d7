"""A bug of our own is logged and named, and shows its traceback only with --debug."""

import json
import os
import subprocess

import pytest

from tests.support.files import write
from tests.support.program import superagent
from tests.support.session import active_hook, handler

PAYLOAD = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
# Python imports this at start-up. It puts a bug where every command passes.
BUG = """
from superagent.runtime import Runtime

def broken(*args, **options):
    raise ZeroDivisionError("planted")

Runtime.__init__ = broken
"""


@pytest.fixture
def with_bug(tmp_path):
    folder = write(tmp_path / "bug/sitecustomize.py", BUG).parent
    return os.environ | {"PYTHONPATH": str(folder)}


def assert_logged(project, shown, error):
    log = project.settings_folder / "crash.log"
    assert f"The traceback is in {log}." in shown
    assert "Traceback (most recent call last)" in log.read_text()
    assert error in log.read_text()


@pytest.mark.parametrize("debug", [[], ["--debug"]])
@pytest.mark.parametrize(
    "words", [["/context"], ["hello"], ["ih", "list"], ["ih", "fire", "--agent", "claude"]]
)
def test_a_crash_names_its_log_and_shows_the_traceback_only_on_request(project, with_bug, words, debug):
    done = superagent(project, *debug, *words, stdin=json.dumps(PAYLOAD), env=with_bug)

    assert (done.returncode, done.stdout) == (1, "")
    assert_logged(project, done.stderr, "ZeroDivisionError: planted")
    assert ("Traceback (most recent call last)" in done.stderr) == bool(debug)


def test_an_exported_gate_blocks_when_fire_crashes(project, with_bug):
    active_hook(project, "guard", handler("pre_tool", "true"))
    superagent(project, "ih", "export", "--agents", "codex")
    config = json.loads((project.root / ".codex/hooks.json").read_text())
    entry = config["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    done = subprocess.run(
        ["/bin/sh", "-c", entry], input=json.dumps(PAYLOAD), env=with_bug, capture_output=True, text=True
    )

    assert (done.returncode, done.stdout) == (2, "")
    assert_logged(project, done.stderr, "ZeroDivisionError: planted")
    assert "Traceback (most recent call last)" not in done.stderr


@pytest.mark.parametrize("debug", [[], ["--debug"]])
@pytest.mark.parametrize(("event", "exit_code"), [("PreToolUse", 2), ("PostToolUse", 0)])
def test_a_payload_of_an_unforeseen_shape_is_logged_and_fails_closed(project, event, exit_code, debug):
    payload = {
        "hook_event_name": event,
        "tool_name": "MultiEdit",
        "tool_input": {"edits": 1},
        "tool_response": "a",
    }

    done = superagent(project, *debug, "ih", "fire", "--agent", "claude", stdin=json.dumps(payload))

    assert done.returncode == exit_code
    shown = done.stderr
    if event == "PostToolUse":
        reply = json.loads(done.stdout)
        assert "withheld" in reply["hookSpecificOutput"]["updatedToolOutput"]
        shown = reply["systemMessage"]
    assert_logged(project, shown, "TypeError")
    assert ("Traceback (most recent call last)" in shown) == bool(debug)


@pytest.mark.parametrize("debug", [[], ["--debug"]])
def test_debug_after_a_slash_command_stays_the_commands(project, debug):
    active_hook(project, "own", slash_commands=[{"name": "mine", "description": "Mine.", "command": "echo"}])

    done = superagent(project, *debug, "/mine", "x", "--debug")

    assert (done.returncode, done.stdout) == (0, "x --debug\n")
