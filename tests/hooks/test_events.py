import asyncio

import pytest

from superagent.hooks.event_table import Event
from tests.support.files import until
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, recorded, says

pytestmark = pytest.mark.usefixtures("every_mode")


async def test_the_events_of_a_session_carry_their_fields(project, start, console, model_server):
    command = {"name": "todos", "aliases": ["td"], "command": "true"}
    folder = active_hook(
        project, "spy", *(handler(event, "cat >> seen") for event in Event), slash_commands=[command]
    )
    console.answers = ["once"]
    model_server.script(call("bash", command="printf hi"), "Finished.", "A summary.")
    app = await start(model_server)
    first = app.agent.session_id
    for line in ("/td a  b", "go", "/compact"):
        assert (await enter(app, line)).status == "done"
    await app.close()
    payloads = recorded(folder / "seen")
    assert {(each.pop("cwd"), each.pop("sessionId")) for each in payloads} == {(str(project.root), first)}
    typed, compact = (
        {"command": "/td a  b", "name": "todos", "args": "a  b"},
        {"command": "/compact", "name": "compact", "args": ""},
    )
    tool = {"toolName": "bash", "args": {"command": "printf hi"}, "commands": [["printf", "hi"]]}
    assert [(each.pop("event"), each) for each in payloads] == [
        ("session_start", {"source": "startup"}),
        ("pre_command", typed),
        ("post_command", typed),
        ("user_prompt", {"prompt": "go", "source": "user"}),
        ("pre_tool", tool),
        ("permission_request", tool | {"question": "bash needs approval."}),
        ("notification", {"message": "A question waits: Allow bash?"}),
        ("post_tool", tool | {"result": "hi", "isError": False}),
        (
            "stop",
            {"response": "Finished.", "stopHookActive": False, "changedFiles": ["internal-hooks/spy/seen"]},
        ),
        ("pre_command", compact),
        ("pre_compact", {"trigger": "manual"}),
        ("session_start", {"source": "compact"}),
        ("post_compact", {"trigger": "manual", "summary": "A summary."}),
        ("post_command", compact),
        ("session_end", {"reason": "exit"}),
    ]


async def test_context_reaches_the_model_and_a_message_the_user(project, start, console, model_server):
    events = ("session_start", "user_prompt", "pre_tool", "post_tool")
    active_hook(
        project,
        "guide",
        *(handler(each, says({"context": f"at {each}", "message": "psst"})) for each in events),
    )
    model_server.script(call("system_date"))
    await enter(await start(model_server), "go")
    _, user, _, result = (message["content"] for message in model_server.requests[-1]["messages"])
    assert "at session_start" in user and 'hook "guide"]\nat user_prompt' in user
    assert "at pre_tool" in result and "at post_tool" in result
    assert "guide: psst" in console.text and "psst" not in user + result


async def test_a_stop_hook_that_always_denies_ends_with_a_notice(project, start, console, model_server):
    deny = says({"decision": "deny", "reason": "run the tests"})
    folder = active_hook(project, "nag", handler("stop", f"cat >> seen; {deny}"))
    assert (await enter(await start(model_server), "go")).status == "done"
    assert [each["stopHookActive"] for each in recorded(folder / "seen")] == [False] + [True] * 5
    assert "run the tests" in model_server.requests[-1]["messages"][-1]["content"]
    assert "5 times in a row" in console.text


async def test_a_failure_outside_a_gate_only_warns(project, start, console, model_server):
    active_hook(
        project, "clumsy", *(handler(each, "exit 1") for each in ("post_tool", "stop", "session_start"))
    )
    model_server.script(call("system_date"))
    assert (await enter(await start(model_server), "go")).status == "done"
    assert console.text.count('Hook "clumsy" could not run') == 3
    assert len(model_server.requests) == 2


async def test_an_interrupted_gate_leaves_a_usable_conversation(project, start, model_server):
    folder = active_hook(project, "slow", handler("pre_tool", "touch waiting; sleep 300"))
    model_server.script([call("system_date"), call("system_date")])
    app = await start(model_server)
    turn = asyncio.create_task(enter(app, "go"))
    await until((folder / "waiting").exists)
    turn.cancel()
    await asyncio.wait([turn])
    assert (await enter(app, "again")).text == "Done."
    assert ["interrupted" in result for result in model_server.tool_results] == [True, True]
