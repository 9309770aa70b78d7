"""`async` handlers run in a detached helper process, which makes its own trust checks."""

import json
import subprocess

from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from tests.support.files import wait_until, write
from tests.support.session import active_hook, handler, recorded

PAYLOAD = {
    "hook_event_name": "PreToolUse",
    "session_id": "s1",
    "tool_name": "Bash",
    "tool_input": {"command": "ls"},
}


def async_handler(command, **fields):
    return handler("pre_tool", command, **{"async": True}, **fields)


async def answered(project, payload=PAYLOAD):
    firing = Firing(project, find_agent("claude"), json.dumps(payload).encode())
    try:
        assert await firing.reply() == {}
    finally:
        await firing.close()
    return firing


async def run_helper(firing, monkeypatch):
    """Start the real helper, and wait for its end."""
    helpers = []

    class RecordedPopen(subprocess.Popen):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            helpers.append(self)

    monkeypatch.setattr(subprocess, "Popen", RecordedPopen)
    await firing.start_async_handlers()
    await firing.start_async_handlers()
    [helper] = helpers
    wait_until(lambda: helper.returncode is not None, seconds=120)
    assert helper.returncode == 0


async def test_each_handler_runs_once_and_sees_what_the_gates_saw(project, monkeypatch):
    big = "x" * 300_000  # More than a pipe holds.
    folder = active_hook(
        project,
        "late",
        handler("pre_tool", "cat >> gate"),
        async_handler("cat >> first"),
        async_handler("cat >> second"),
        async_handler("cat >> unmatched", matches={"tool_name": "glob"}),
    )
    firing = await answered(project, PAYLOAD | {"tool_input": {"command": big, "timeout": 2000}})
    assert not (folder / "first").exists()

    await run_helper(firing, monkeypatch)

    [event] = recorded(folder / "gate")
    assert (event["sessionId"], event["args"]) == ("s1", {"command": big, "timeout": 2})
    assert recorded(folder / "first") == recorded(folder / "second") == [event]
    assert not (folder / "unmatched").exists()


async def test_a_hook_that_changes_before_the_helper_starts_does_not_run(project, monkeypatch):
    changed = active_hook(project, "changed", async_handler("sh late.sh"), files={"late.sh": "touch ran"})
    unchanged = active_hook(project, "unchanged", async_handler("touch ran"))
    firing = await answered(project)
    write(changed / "late.sh", "touch ran; true")

    await run_helper(firing, monkeypatch)

    assert (unchanged / "ran").exists()
    assert not (changed / "ran").exists()
