"""`ih fire` heeds the flags, the folder and the settings that a session does."""

import json

import pytest

from superagent.authoring.switching import activate
from tests.support.files import write, write_hook
from tests.support.program import superagent
from tests.support.python_hooks import python_hook, python_source
from tests.support.session import active_hook, handler, switch_on

CALL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
PAYLOAD = json.dumps({"hook_event_name": "PreToolUse"} | CALL)
WHERE = "print(*coder.host.system_one)\nreturn False"


def fire_with(project, *flags):
    return superagent(project, *flags, "ih", "fire", "--agent", "claude", stdin=PAYLOAD)


def reason(reply):
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


def python_gate(project, body):
    entry = {"event": "pre_tool", "file": "check.py", "name": "Check"}
    active_hook(project, "gate", entry, files={"check.py": python_source("pre_tool", body)})


async def test_cwd_includes_follows_the_agents_folder(project, fire):
    active_hook(project, "careful", handler("pre_tool", "exit 2", matches={"cwd_includes": "/live"}))

    assert await fire("codex", "pre_tool", **CALL) == {}
    assert "careful" in reason(await fire("codex", "pre_tool", **CALL, cwd=str(project.root / "live")))


def test_activate_and_hooks_add_guards_for_one_call(project):
    write_hook(project, "wall", {"event_hooks": [handler("pre_tool", "exit 2")]})
    write(project.root / "hooks.json", {"PreToolUse": [{"run": "exit 1"}]})
    assert fire_with(project).stdout == "{}\n"

    for flag, value, name in (
        ("--activate", "wall", "wall"),
        ("--activate", "hooks.json", "hooks.json"),
        ("--hooks", "{pre_tool: [{command: exit 1}]}", "--hooks"),
    ):
        assert f'"{name}"' in reason(json.loads(fire_with(project, flag, value).stdout))


def test_strict_hooks_closes_a_gate_that_fails_open(project, home):
    write(home / ".agents/hooks/crash.sh", "#!/bin/sh\nexit 1\n").chmod(0o755)
    write(home / ".agents/agents.yaml", "hooks:\n  crash: {script: crash.sh, events: [PreToolUse]}\n")
    named = ("--activate", "~/.agents/agents.yaml")

    assert "hookSpecificOutput" not in json.loads(fire_with(project, *named).stdout)
    assert "crash" in reason(json.loads(fire_with(project, "--strict-hooks", *named).stdout))


@pytest.mark.parametrize("flags", [("--deny", "bash"), ("--permission-mode", "plan"), ("--activate", "none")])
def test_a_flag_that_cannot_be_honoured_is_refused(project, flags):
    done = fire_with(project, *flags)
    assert done.returncode == 2 and flags[0] in done.stderr


def test_system_one_comes_from_the_flag_and_from_a_file_that_is_not_exported(project):
    python_gate(project, WHERE)
    python_hook(project, "pre_tool", "open('ran', 'w')", {"system-one": "http://file.invalid"})

    done = fire_with(project, "--system-one", "http://flag.invalid")

    assert "http://flag.invalid http://file.invalid" in reason(json.loads(done.stdout))
    assert not (project.root / "ran").exists()


async def test_a_changed_address_of_system_one_waits_for_the_user(project, fire, start):
    python_gate(project, WHERE)
    config = write(project.root / ".cecli.conf.yml", "system-one: http://first.invalid\n")
    switch_on(project, config.name)
    hub = (await start()).hooks
    write(config, "system-one: http://second.invalid\n")

    said = reason(await fire("claude", "pre_tool", **CALL))
    assert "ih activate .cecli.conf.yml" in said and "second" not in said

    activate(hub, [config.name])
    assert "http://second.invalid" in reason(await fire("claude", "pre_tool", **CALL))


def test_what_a_python_hooks_child_or_thread_prints_stays_out_of_the_reply(project):
    body = """
    import subprocess, threading
    subprocess.run(["echo", "from a child"])
    (thread := threading.Thread(target=print, args=["from a thread"])).start()
    thread.join()
    return False
    """
    python_gate(project, body)

    done = fire_with(project)

    assert "gate" in reason(json.loads(done.stdout))
    assert "from a child" in done.stderr
