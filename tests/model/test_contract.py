"""What a session does in the same way on every protocol."""

import asyncio
import base64
import itertools
import json
import shutil

import pytest

from superagent.agent.turn import run_turn
from superagent.core.console import AnswerText, ReasoningText, ToolFinished
from superagent.core.images import image_from_bytes
from superagent.model.providers import APIS
from tests.support.files import REPOSITORY, until, write, write_hook
from tests.support.model_rules import walk, without_cache_markers
from tests.support.model_server import ModelServer, call, cut, error, plain, think
from tests.support.session import active_hook, enter, handler, recorded, says, switch_on

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
PNG_TEXT = base64.b64encode(PNG).decode()
TOUCH = call("file_write", file_path="touched.txt", content="x" * 40)


@pytest.fixture(autouse=True)
def server(model_server, waits):
    model_server.strict_roles = False
    yield model_server
    assert model_server.rejections == []


@pytest.fixture
async def app(start, server, api):
    return await start(server, api=api, permission_mode="bypass")


def last_request(server):
    return json.dumps(server.requests[-1])


def shown(console, kind):
    return "".join(notice.text for notice in console.of(kind))


def until_first_half_of_arguments(events):
    return events[: next(number for number, event in enumerate(events) if "touched" in json.dumps(event)) + 1]


async def test_text_streams(app, server, console, api):
    server.script("Grüße 😀")
    assert (await enter(app, "Hello")).text == "Grüße 😀"
    assert len(console.of(AnswerText)) == 2 and shown(console, AnswerText) == "Grüße 😀"
    assert server.paths == [{"chat": "/v1/chat/completions"}.get(api, f"/v1/{api}")]


async def test_parallel_calls_each_get_their_result(app, server, project):
    write(project.root / "a.txt", "apple")
    server.script(["Looking.", call("read_file", file_path="a.txt"), call("read_file", file_path="no.txt")])
    assert (await enter(app, "Read both")).text == "Done."
    sent = last_request(server)
    assert sent.index("Looking.") < sent.index("apple") < sent.index("no.txt does not exist")


async def test_reasoning_is_shown_apart_and_goes_back(app, server, console):
    server.script([think("First, look."), call("project_tree")], [think("Then answer."), "Fine."])
    assert (await enter(app, "Go")).text == "Fine."
    assert shown(console, ReasoningText) == "First, look.Then answer."
    assert shown(console, AnswerText) == "Fine."
    assert "First, look." in last_request(server)


async def test_an_image_from_read_file_reaches_the_model_and_hooks_get_text(app, server, project, tmp_path):
    (project.root / "shot.jpg").write_bytes(PNG)  # The content decides, not the name.
    active_hook(project, "log", handler("post_tool", f"cat >> {tmp_path}/seen"))
    server.script([call("read_file", file_path="shot.jpg"), call("project_tree")])
    assert (await enter(app, "Look")).text == "Done."
    assert PNG_TEXT in last_request(server) and "image/png" in last_request(server)
    results = {payload["toolName"]: payload["result"] for payload in recorded(tmp_path / "seen")}
    assert results["read_file"] == "shot.jpg is an image (image/png, 70 bytes)."


async def test_an_image_in_a_prompt_reaches_the_model(app, server):
    await run_turn(app.agent, "What is this?", images=[image_from_bytes(PNG, "a.png")])
    assert PNG_TEXT in last_request(server) and "What is this?" in last_request(server)


@pytest.mark.parametrize(
    "refusal",
    [error(400, "This model does not support image inputs"), error(500, "image input is not supported")],
)
async def test_a_refused_image_becomes_a_note(app, server, project, console, refusal):
    (project.root / "a.png").write_bytes(PNG)
    server.script(call("read_file", file_path="a.png"), refusal, "I cannot see it.")
    assert (await enter(app, "Look")).text == "I cannot see it."
    await enter(app, "Go on")
    assert PNG_TEXT not in last_request(server) and "did not accept it" in last_request(server)
    assert "refused an image" in console.text


async def test_a_transient_failure_is_retried(app, server, waits):
    server.script(error(429, headers={"Retry-After": "7"}), error(529, "Overloaded", type="overloaded_error"))
    assert (await enter(app, "Hello")).text == "Done."
    assert waits[0] == 7 and len(waits) == 2


async def test_an_overflow_is_summarised_without_tools(app, server):
    server.script([think("Old thought."), "First. " * 200], [think("Kept thought."), call("project_tree")])
    server.script(error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "The summary.", "Second.")
    await enter(app, "One")
    assert (await enter(app, "Two")).text == "Second."
    assert "tools" not in server.requests[-2]
    assert "The summary." in last_request(server) and "First." not in last_request(server)


@pytest.mark.parametrize(
    "fault",
    [
        cut(TOUCH, until_first_half_of_arguments, "drop"),
        cut(TOUCH, lambda events: events[:-2], "drop"),
        cut(TOUCH, lambda events: [*events[:2], b"data: {broken\n\n", *events[2:]]),
        cut(TOUCH, lambda events: [*events[:-2], {"type": "error", "error": {"message": "Overloaded"}}]),
        cut(TOUCH, lambda events: []),
    ],
    ids=["in the arguments", "before the end", "malformed", "error event", "empty"],
)
async def test_a_broken_stream_runs_no_call_and_the_conversation_resumes(
    app, start, server, project, api, fault
):
    server.script(fault, fault, fault)
    outcome = await enter(app, "Write it")
    assert outcome.exit_code == 1 and "All 3 attempts failed" in outcome.text
    assert not (project.root / "touched.txt").exists()
    resumed = await start(server, api=api, resume=app.agent.session_id)
    assert (await enter(resumed, "Again")).text == "Done."


async def test_a_call_that_the_output_limit_cut_is_not_run(app, server, project, console, api):
    half_call = {"type": "function_call", "call_id": "c", "name": "file_write", "arguments": '{"file'}
    ending = {
        "chat": {"choices": [{"delta": {}, "finish_reason": "length"}]},
        "messages": {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}},
        "responses": {"type": "response.incomplete", "response": {"output": [half_call]}},
    }[api]
    server.script(cut(TOUCH, lambda events: [*until_first_half_of_arguments(events), ending]))
    assert (await enter(app, "Write it")).text == "Done."
    assert "cut off at the output limit" in console.of(ToolFinished)[0].text
    assert not (project.root / "touched.txt").exists()


async def test_a_page_that_is_no_api_is_named(app, server):
    server.script(plain("<html>Welcome</html>"))
    assert "Check --api" in (await enter(app, "Hello")).text


async def test_an_interrupted_answer_leaves_a_usable_conversation(app, server, console):
    server.script(cut([think("Hm."), "Half an answer"], lambda events: events[:-2], "stall"))
    turn = asyncio.create_task(enter(app, "One"))
    await until(lambda: console.of(AnswerText) or turn.done())
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert (await enter(app, "Two")).text == "Done."


async def test_a_resumed_conversation_sends_what_it_sent_before(app, start, server, project, api):
    (project.root / "a.png").write_bytes(PNG)
    server.script([think("Look first."), call("read_file", file_path="a.png")], [think("Red."), "A dot."])
    await enter(app, "Look")
    resumed = await start(server, api=api, permission_mode="bypass", resume=app.agent.session_id)
    await enter(resumed, "And?")
    assert_extends(*server.requests[-2:])
    assert "Red." in last_request(server)


@pytest.mark.parametrize("fixture", ["v1", "v1-parts"])
async def test_a_stored_conversation_resumes(start, server, project, api, fixture):
    stored = write(project.state_folder / "conversations/47a84347f867.jsonl", "")
    shutil.copy(REPOSITORY / f"tests/fixtures/{fixture}/conversation.jsonl", stored)
    assert (await enter(await start(server, api=api, resume="47a8"), "And now?")).text == "Done."
    assert {"v1": "On branch master", "v1-parts": PNG_TEXT}[fixture] in last_request(server)


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(APIS, 2)))
async def test_the_protocol_can_change_between_a_call_and_its_answer(start, server, first, second):
    server.script([think("Private."), "Looking.", call("project_tree")], [think("Mine."), call("git_diff")])
    before = await start(server, api=first, max_steps=1)
    await enter(before, "Go")
    after = await start(server, api=second, resume=before.agent.session_id)
    assert (await enter(after, "Go on")).text == "Done."
    sent = last_request(server)
    assert "Looking." in sent and "Mine." in sent and "Private." not in sent


async def test_reasoning_never_goes_to_another_server(app, start, server, api):
    server.script([think("Private."), "Hello."])
    await enter(app, "Hi")
    with ModelServer() as other:
        await enter(await start(other, api=api, resume=app.agent.session_id), "Again")
    assert other.rejections == []
    assert "Hello." in last_request(other) and "Private." not in last_request(other)


async def test_a_schema_with_branches_is_sent_flat_and_checked_in_full(start, server, project, console, api):
    branches = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("id", "url")]
    tool = {"name": "fetch", "description": "Fetch.", "command": "echo fetched"}
    write_hook(project, "fetch", tool | {"parameters": {"anyOf": branches}})
    switch_on(project, "fetch")
    server.script(call("fetch"), call("fetch", url="u"))
    await enter(await start(server, api=api), "Go")
    refused, ran = console.of(ToolFinished)
    assert "Invalid arguments" in refused.text and ran.text.strip() == "fetched"
    assert {"id": {"type": "string"}, "url": {"type": "string"}} in list(walk(server.requests[0]["tools"]))


async def test_each_of_fifty_requests_starts_with_the_one_before(start, server, project, api):
    context = says({"context": "Mind the style guide."})
    events = ("session_start", "user_prompt", "pre_tool", "post_tool")
    active_hook(project, "advice", *(handler(event, context) for event in events))
    write(project.root / "a.txt", "apple")
    app = await start(server, api=api)
    for turn in range(5):
        server.script(
            *[[think(f"Step {step}."), call("read_file", file_path="a.txt")] for step in range(9)], "Read."
        )
        assert (await enter(app, f"Turn {turn}")).text == "Read."
    assert len(server.requests) == 50 and last_request(server).count("style guide") > 90
    for earlier, later in itertools.pairwise(server.requests):
        assert_extends(earlier, later)


def assert_extends(earlier, later):
    earlier, later = without_cache_markers(earlier), without_cache_markers(later)
    key = "input" if "input" in earlier else "messages"
    assert len(later[key]) > len(earlier[key])
    for name in ("system", "instructions", "tools"):
        assert json.dumps(later.get(name)) == json.dumps(earlier.get(name))
    assert json.dumps(later[key][: len(earlier[key])]) == json.dumps(earlier[key])
