import asyncio

import pytest

from tests.support.files import write
from tests.support.model_server import call, error, stall
from tests.support.session import active_hook, enter


async def test_an_interrupted_prompt_is_not_part_of_the_next(start, model_server):
    app = await start(model_server)
    model_server.script(stall("I will"))
    turn = asyncio.create_task(enter(app, "delete the build"))
    await asyncio.to_thread(model_server.stalled.wait, 60)
    turn.cancel()
    await asyncio.wait([turn])
    await enter(app, "what time is it?")
    first, note, second = (message["content"] for message in model_server.requests[-1]["messages"][1:])
    assert (first, second) == ("delete the build", "what time is it?") and "not act on it" in note


async def test_a_failed_prompt_is_not_either_but_a_summary_needs_no_such_note(start, model_server):
    app = await start(model_server)
    model_server.script(error(400), "x" * 5000)
    for line in ("delete the build", "hello"):
        await enter(app, line)
    assert model_server.requests[-1]["messages"][-1]["content"] == "hello"
    for line in ("/compact", "go on"):
        await enter(app, line)
    assert [message["role"] for message in model_server.requests[-1]["messages"]] == ["system", "user"]


async def test_an_empty_answer_is_not_passed_over_in_silence(start, model_server, console):
    model_server.script("")
    await enter(await start(model_server), "go")
    assert "without a word" in console.text


async def test_a_resumed_conversation_knows_that_a_file_changed_since_it_was_read(
    project, start, model_server
):
    path = write(project.root / "f", "one")
    model_server.script(
        call("read_file", file_path="f"), "Read.", call("file_write", file_path="f", content="x")
    )
    app = await start(model_server, permission_mode="acceptEdits")
    await enter(app, "read it")
    wanted = app.agent.session_id
    await enter(app, "/clear")
    write(path, "the user's edit")
    await enter(await start(model_server, permission_mode="acceptEdits", resume=wanted), "write it")
    assert "has changed since it was read" in model_server.tool_results[-1]
    assert path.read_text() == "the user's edit"


async def test_resuming_the_open_conversation_changes_nothing(start, model_server):
    app = await start(model_server)
    await enter(app, "go")
    conversation = app.agent.conversation
    await enter(app, f"/resume {conversation.id}")
    assert app.agent.conversation is conversation


async def test_a_deny_rule_that_is_stored_meanwhile_applies_from_the_next_input(project, start, model_server):
    app = await start(model_server)
    write(project.settings_folder / "model-config.json", {"superagent": {"deny": ["echo(hi)"]}})
    model_server.script(call("echo", text="hi"))
    await enter(app, "go", "schedule")
    assert "deny rule" in model_server.tool_results[-1]


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "array"}, 'without "items"'),
        ({"type": "array", "items": True}, 'true or false for "items"'),
        ({"type": "strng"}, 'unknown type "strng"'),
        ({"enum": []}, 'empty "enum"'),
        ({"type": "object", "properties": {}, "required": ["a"]}, 'requires "a"'),
    ],
)
async def test_an_odd_schema_is_flagged_at_load_with_its_hook(project, start, console, schema, words):
    tool = {"name": "t", "description": "T", "command": "cat", "parameters": {"properties": {"x": schema}}}
    active_hook(project, "oddity", tools=[tool])
    await start()
    assert words in console.text and "oddity/hook.json" in console.text
