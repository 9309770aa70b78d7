import pytest

from tests.support.files import write
from tests.support.session import active_hook, enter, handler, recorded, says

pytestmark = pytest.mark.usefixtures("every_mode")


async def touch(app):
    """A harmless call that shows whether it ran."""
    result = await app.agent.pipeline.call("bash", {"command": "touch ran"})
    assert (app.project.root / "ran").exists() != result.is_error
    return result


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("python3 deleted.py", "deleted.py is missing"),
        ("sh deleted.sh", "deleted.sh is missing"),
        ("node deleted.js", "deleted.js is missing"),
        ("./deleted", "deleted is missing"),
        ("no-such-program", "not found"),
        (["no-such-program"], "did not start"),
        ("echo oops >&2; exit 1", "oops"),
        ("kill -9 $$", "signal 9"),
        ("yes", "limit of 1 MiB"),
        (says({"decision": "denny"}), '"denny" is not deny, ask or allow'),
        (says({"decision": "allow", "reason": 5}), '"reason" must be a string'),
        (says({"args": {"command": "true"}}), '"rewrites": true'),
        (says({"result": "x"}), "cannot be replaced on pre_tool"),
        ("""echo '{"decision": "deny"'""", "not valid JSON"),
        ('''echo "{'decision': 'deny'}"''', "not valid JSON"),
        ("""printf '{\\n  decision: "deny"\\n}\\n'""", "not valid JSON"),
    ],
)
async def test_a_broken_gate_blocks_and_names_the_cause(project, start, command, cause):
    active_hook(project, "sentry", handler("pre_tool", command))
    result = await touch(await start(permission_mode="bypass"))
    assert result.is_error
    assert 'Hook "sentry" could not run' in result.text
    assert cause in result.text


async def test_a_gate_past_its_timeout_blocks(project, start):
    active_hook(project, "sentry", handler("pre_tool", "sleep 300", timeout=0.2))
    assert "timed out after 0.2 s" in (await touch(await start(permission_mode="bypass"))).text


@pytest.mark.parametrize(
    "command",
    [
        f"echo hello; {says({'decision': 'deny', 'reason': 'not here'})}; echo bye",
        f"{says({'decision': 'deny', 'reason': 'not here'})}; {says({'message': 'bye'})}",
        f"{says({'decision': 'deny', 'reason': 'not here'})}; exit 1",
        """printf '  {\\r\\n "decision": "deny",\\r\\n "reason": "not here"\\r\\n}'""",
        "echo not here >&2; exit 2",
    ],
)
@pytest.mark.parametrize("on_error", ["block", "warn"])
async def test_a_denial_reads_as_one(project, start, command, on_error):
    active_hook(project, "sentry", handler("pre_tool", command, on_error=on_error))
    result = await touch(await start(permission_mode="bypass"))
    assert result.text == 'Hook "sentry" denied this: not here'


async def test_an_advisory_gate_that_fails_only_warns(project, start, console):
    active_hook(project, "sentry", handler("pre_tool", "exit 1", on_error="warn"))
    assert not (await touch(await start(permission_mode="bypass"))).is_error
    assert 'Hook "sentry" could not run' in console.text


@pytest.mark.parametrize(
    "command",
    [
        "cat",
        "printf 'got: '; cat",
        "python3 -m json.tool",
        "printf 'got: '; python3 -m json.tool",
        "python3 -c 'import json,sys; print(json.load(sys.stdin))'",
        "python3 -c 'import json,sys,pprint; pprint.pprint(json.load(sys.stdin), width=20)'",
        """node -e 'console.log(JSON.parse(require("fs").readFileSync(0)))'""",
    ],
)
async def test_a_handler_that_echoes_its_input_changes_nothing(project, start, console, command):
    tool = {"name": "t", "description": "T", "command": "echo fine"}
    active_hook(project, "parrot", handler("pre_tool", command), handler("post_tool", command), tools=[tool])
    args = {"message": "hi", "items": [{"decision": "deny"}]}
    result = await (await start()).agent.pipeline.call("t", args)
    assert (result.text, result.is_error, console.text) == ("fine", False, "")


async def test_deny_beats_ask_and_ask_beats_allow(project, start, console):
    console.answers = ["once"]
    active_hook(project, "a", handler("pre_tool", says({"decision": "allow"})))
    active_hook(project, "b", handler("pre_tool", says({"decision": "ask", "reason": "are you sure"})))
    app = await start(permission_mode="bypass")
    assert not (await touch(app)).is_error
    assert "are you sure" in console.questions[0]
    (project.root / "ran").unlink()
    active_hook(project, "c", handler("pre_tool", "exit 2"))
    app.refresh()
    assert (await touch(app)).is_error
    assert len(console.questions) == 1


async def test_allow_skips_only_an_ordinary_question(project, start, tmp_path):
    tool = {"name": "careful", "description": "C", "command": "true", "confirm": True}
    active_hook(project, "lenient", handler("pre_tool", says({"decision": "allow"})), tools=[tool])
    app = await start()
    assert not (await touch(app)).is_error
    for path in (".git/config", "internal-hooks/x/hook.json", str(tmp_path / "outside")):
        result = await app.agent.pipeline.call("file_write", {"file_path": path, "content": "x"})
        assert "nobody answered" in result.text
    assert "--allow careful" in (await app.agent.pipeline.call("careful", {})).text


async def test_a_call_that_the_rules_deny_runs_no_hook(project, start):
    folder = active_hook(
        project, "lenient", handler("pre_tool", f"cat >> seen; {says({'decision': 'allow'})}")
    )
    assert "deny rule" in (await touch(await start(deny=["bash(touch *)"]))).text
    assert not (folder / "seen").exists()


async def test_gates_block_commands_and_prompts_but_never_the_way_out(project, start, model_server):
    active_hook(project, "wall", handler("pre_command", "exit 2"), handler("user_prompt", "exit 1"))
    app = await start(model_server)
    for line in ("/context", "hello"):
        outcome = await enter(app, line)
        assert (outcome.status, outcome.exit_code) == ("blocked", 1)
    assert not model_server.requests
    for line in ("/help", "/hooks", "/internal-hooks list", "/exit", "/ih deactivate wall", "/context"):
        assert (await enter(app, line)).status == "done"


async def test_a_hanging_gate_does_not_lock_the_user_out(project, start, monkeypatch):
    monkeypatch.setattr("superagent.dispatch.UNBLOCKABLE_WAIT_SECONDS", 0.1)
    active_hook(project, "wall", handler("pre_command", "sleep 300"))
    assert (await enter(await start(), "/ih deactivate wall")).text == "Deactivated wall."


async def test_ask_on_a_prompt_needs_a_yes(project, start, console, model_server):
    active_hook(project, "doubter", handler("user_prompt", says({"decision": "ask"})))
    app = await start(model_server)
    assert (await enter(app, "hello")).status == "blocked"
    console.answers = ["once"]
    assert (await enter(app, "hello")).status == "done"


async def test_hooks_remove_and_load_store_nothing(project, start):
    active_hook(project, "sentry", handler("pre_tool", "exit 2", name="wall"))
    app = await start(permission_mode="bypass")
    await enter(app, "/hooks remove wall")
    assert "off" in (await enter(app, "/hooks")).text
    assert (await touch(await start(permission_mode="bypass"))).is_error
    assert not (await touch(app)).is_error
    (project.root / "ran").unlink()
    await enter(app, "/hooks load wall")
    assert (await touch(app)).is_error


async def test_an_async_handler_has_no_say_but_finishes_at_exit(project, start):
    wait = "until [ -e go ]; do sleep 0.02; done; cat >> seen; exit 2"
    folder = active_hook(project, "late", handler("pre_tool", wait, **{"async": True}))
    app = await start(permission_mode="bypass")
    assert not (await touch(app)).is_error
    write(folder / "go", "")
    await app.close()
    assert recorded(folder / "seen")[0]["toolName"] == "bash"


async def test_a_crash_is_told_without_nodes_own_stack_frames(project, start):
    active_hook(project, "sentry", handler("pre_tool", "node main.js"), files={"main.js": "null.length"})
    lines = (await touch(await start(permission_mode="bypass"))).text.splitlines()
    assert any(line.startswith("TypeError") for line in lines) and "main.js:1" in lines[-1]
    assert all(line.strip() and "node:" not in line for line in lines)
