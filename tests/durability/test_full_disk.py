"""A limit on file size stands in for a full disk: both fail a write, perhaps after a part of it."""

import json
import resource
from contextlib import contextmanager

import pytest

from superagent.agent.conversation import Conversation
from tests.support.files import write, write_hook
from tests.support.model_server import call
from tests.support.program import superagent
from tests.support.session import active_hook, enter, handler, switch_on


def leave_room(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    leave_room(size)
    try:
        yield
    finally:
        leave_room(before)


def contents(project):
    folders = (project.root, project.settings_folder)
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix != ".lock"}


def tool(name, /, **args):
    return ["--permission-mode", "bypass", "ih", "call", name, json.dumps(args)]


@pytest.mark.parametrize(
    "words",
    [
        ["ih", "activate", "second"],
        ["cron", "add", "another", "--every", "5m"],
        ["cron", "cancel", "nightly1"],
        tool("memory_write", name="note", content="A longer note than there is room for."),
        tool("file_edit", file_path="code.py", old_string="old", new_string="new" * 10),
    ],
    ids=["settings", "new job", "cancel", "memory", "edit"],
)
def test_a_write_fails_clearly_and_every_file_is_as_it_was(project, words):
    write(project.settings_folder / "model-config.json", {"apiKey": "kept"})
    write_hook(project, "second", {})
    write(project.root / ".agent/cron.json", {"jobs": [{"id": "nightly1", "prompt": "p", "cron": "@daily"}]})
    write(project.root / ".agent/memory/note.md", "Old.\n")
    write(project.root / "code.py", "old\n")
    before = contents(project)
    result = superagent(project, *words, preexec_fn=lambda: leave_room(10))
    shown = result.stdout + result.stderr
    assert result.returncode == 1
    assert "could not be written (File too large) and is as it was" in shown and "Traceback" not in shown
    assert contents(project) == before


@pytest.mark.parametrize("room", range(0, 560, 70))
async def test_a_conversation_goes_on_once_there_is_room_again(project, start, model_server, console, room):
    app = await start(model_server)
    await enter(app, "first")
    conversation = app.agent.conversation
    stored = conversation.path.read_bytes()
    model_server.script(call("echo", text="x" * 100))
    with room_for(len(stored) + room):
        assert (await enter(app, "second")).status == "failed"
    assert "could not be saved" in console.text
    assert conversation.path.read_bytes().startswith(stored)
    assert (await enter(app, "third")).status == "done"
    assert not model_server.rejections
    copy = Conversation.open(project, conversation.id)
    copy.close()
    assert copy.messages == conversation.messages


async def test_a_conversation_that_was_never_stored_does_not_hide_the_last_one(start, model_server):
    earlier, later = await start(model_server), await start(model_server)
    await enter(earlier, "first")
    with room_for(0):
        await enter(later, "second")
    assert (
        await start(resume_latest=True)
    ).agent.conversation.messages == earlier.agent.conversation.messages


GUARD = "grep -q forbidden && exit 2; exit 0"
PYTHON_GUARD = "import sys\nsys.exit(2 * ('forbidden' in sys.stdin.read()))"
GUARDS = {
    "hooks.json": {"PreToolUse": [{"run": GUARD}]},
    ".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": GUARD}]}]}},
    ".cecli.conf.yml": {"hooks": {"pre_tool": [{"command": f"echo {{arg_string}} | ({GUARD})"}]}},
    "~/.agents/agents.yaml": {"hooks": {"guard": {"script": "guard.py", "events": ["PreToolUse"]}}},
}


@pytest.mark.parametrize("name", ["shell", "python", *GUARDS])
async def test_a_gate_still_decides(project, start, console, home, name):
    if name in GUARDS:
        write(home / ".agents/hooks/guard.py", PYTHON_GUARD)
        write(project.resolve(name), GUARDS[name])
        switch_on(project, name)
    else:
        command = GUARD if name == "shell" else "python3 guard.py"
        active_hook(project, name, handler("pre_tool", command), files={"guard.py": PYTHON_GUARD})
    with room_for(0):
        app = await start(permission_mode="bypass")
        for word in ("forbidden", "welcome"):
            await app.agent.pipeline.call("bash", {"command": f"touch {word}"})
    assert (project.root / "welcome").exists() and not (project.root / "forbidden").exists()
    assert console.text.count("journal cannot be written") == 1
