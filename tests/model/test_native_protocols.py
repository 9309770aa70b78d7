"""What Messages, Responses and OpenRouter each need beyond the common contract."""

from dataclasses import replace

import pytest

from superagent.core.messages import Message, ToolCall, text_message, tool_message
from superagent.model.failures import ContextExceeded, ModelError
from superagent.model.request import ToolDefinition
from superagent.model.usage import Usage
from tests.support.model_rules import walk, without_cache_markers
from tests.support.model_server import call, chunks, cut, error, plain, think
from tests.support.session import enter

START = [text_message("system", "Rules."), text_message("user", "Hello")]
TOOLS = [ToolDefinition("find", "Find.", {"type": "object", "properties": {}})]


async def step(model, history, tools=TOOLS):
    """Return the history after one response and its results."""
    answer = await model.complete(history, tools, cache_key="conversation")
    return [*history, answer.message, *(tool_message(made.id, "ok") for made in answer.calls)]


def of_type(kind, body):
    return [value for value in walk(body) if isinstance(value, dict) and value.get("type") == kind]


def marked(body):
    return [value for value in walk(body) if isinstance(value, dict) and "cache_control" in value]


def stopping(reason, step, **more):
    ending = {"type": "message_delta", "delta": {"stop_reason": reason, **more}}
    return cut(step, lambda events: [*events[:-2], ending, events[-1]])


async def test_cached_tokens_are_part_of_the_input(connect, model_server, api):
    model_server.tokens = (1000, 700, 200, 9)
    assert (await connect(api).complete(START, TOOLS)).usage == Usage(1000, 700, 200, 9)


async def test_messages_asks_for_thinking_and_marks_this_request_and_the_last(connect, model_server):
    model = connect("messages", effort="high", api_key="key")
    model_server.script(call("find"), [call("find")] * 30)
    await step(model, await step(model, await step(model, START)))
    body = model_server.requests[-1]
    assert body["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert (body["output_config"], body["max_tokens"]) == ({"effort": "high"}, 25_600)
    ends = [message["content"][-1] for message in body["messages"]]
    assert marked(body) == [body["system"][0], ends[2], ends[4]]
    assert model_server.headers[0]["x-api-key"] == "key"


async def test_a_request_that_is_never_continued_is_not_cached(connect, model_server):
    await connect("messages").complete(START, [], max_tokens=50)
    assert marked(model_server.requests[0]) == [] and "thinking" not in model_server.requests[0]


@pytest.mark.parametrize("changed", ["system", "tools", "prompt"])
async def test_thinking_is_dropped_after_a_change_and_later_thinking_is_kept(connect, model_server, changed):
    model = connect("messages")
    model_server.script([think("Old."), call("find")], [think("New."), call("find")])
    history = await step(model, START)
    tools = TOOLS
    if changed == "tools":
        tools = [TOOLS[0]._replace(description="Other.")]
    else:
        position = ["system", "prompt"].index(changed)
        history[position] = text_message(history[position].role, "Other.")
    await step(model, await step(model, history, tools), tools)
    assert [block["thinking"] for block in of_type("thinking", model_server.requests[-1])] == ["New."]
    assert model_server.rejections == []


async def test_blocks_go_back_in_their_order(connect, model_server):
    hidden = {"type": "redacted_thinking", "data": "opaque"}
    start = {"type": "content_block_start", "index": 9, "content_block": hidden}
    parts = [think(""), "One.", call("find"), think("More."), call("find")]
    model_server.script(cut(parts, lambda events: [events[0], start, *events[1:]]))
    model = connect("messages")
    await step(model, await step(model, START))
    blocks = model_server.requests[-1]["messages"][1]["content"]
    assert blocks[0] == hidden
    assert [block["type"] for block in blocks[1:]] == ["thinking", "text", "tool_use", "thinking", "tool_use"]


@pytest.mark.parametrize(
    ("api", "kind", "complaint"),
    [
        ("messages", "thinking", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        ("responses", "reasoning", "The encrypted content for item rs_1 could not be verified."),
    ],
)
async def test_reasoning_of_another_account_is_left_out_once_refused(
    connect, model_server, api, kind, complaint
):
    model = connect(api)
    model_server.script([think("Old."), call("find")], error(400, complaint), [think("New."), call("find")])
    await step(model, await step(model, await step(model, START)))
    (kept,) = of_type(kind, model_server.requests[-1])
    assert "New." in str(kept) and model_server.rejections == []


@pytest.mark.parametrize("api", ["messages", "responses"])
async def test_a_gateway_does_not_pass_reasoning_to_another_makers_model(connect, model_server, api):
    model_server.script([think("Private."), call("find")])
    history = await step(connect(api, name="anthropic/claude-x"), START)
    await step(connect(api, name="openai/gpt-x"), history)
    assert "Private." not in str(model_server.requests[-1])


@pytest.mark.parametrize("api", ["messages", "responses"])
async def test_an_answer_of_reasoning_alone_can_be_continued(connect, model_server, api):
    model_server.script([think("Only this.")])
    model = connect(api)
    await step(model, [*await step(model, START), text_message("user", "Go on.")])
    assert model_server.rejections == []


@pytest.mark.parametrize("api", ["messages", "responses"])
async def test_other_servers_call_ids_are_made_valid_and_unique(connect, model_server, api):
    history = list(START)
    for call_id in ("functions.find:0", "call_0", "call_0", "x" * 100):
        history += [Message("assistant", (ToolCall(call_id, "find", "{}"),)), tool_message(call_id, "ok")]
    assert (await connect(api).complete(history, TOOLS)).text == "Done."


@pytest.mark.parametrize(
    ("reason", "kind", "words"),
    [
        ("refusal", ModelError, "refused to answer: Too risky"),
        ("model_context_window_exceeded", ContextExceeded, "filled its context window"),
        ("schema_enforcement_failed", ModelError, "did not fit a tool's schema"),
    ],
)
async def test_a_stop_reason_that_voids_the_calls(connect, model_server, reason, kind, words):
    model_server.script(*[stopping(reason, call("find"), stop_details={"explanation": "Too risky."})] * 3)
    with pytest.raises(kind, match=words):
        await connect("messages").complete(START, TOOLS)


async def test_a_paused_turn_is_sent_back_as_it_is(start, model_server):
    model_server.script(stopping("pause_turn", "Working"), "Finished.")
    assert (await enter(await start(model_server, api="messages"), "Go")).text == "Finished."
    assert model_server.requests[-1]["messages"][-1] == {
        "role": "assistant",
        "content": [{"type": "text", "text": "Working"}],
    }


async def test_an_older_claude_gets_what_it_accepts(connect, model_server, console):
    model_server.script(
        error(400, "max_tokens: 25600 > 8192, which is the maximum allowed number of output tokens"),
        error(400, "adaptive thinking is not supported on this model"),
        error(400, "This model does not support the effort parameter."),
    )
    await connect("messages", effort="low").complete(START, TOOLS)
    body = model_server.requests[-1]
    assert body["max_tokens"] == 8192 and not {"thinking", "output_config"} & set(body)
    assert "refused effort" in console.text and "thinking" not in console.text


async def test_responses_stores_nothing_and_replays_whole_items(connect, model_server):
    sent_items = []

    def note_items(events):
        sent_items.extend(events[-1]["response"]["output"])
        return events

    model_server.script(cut([think("Plan."), "Looking.", call("find", word="a")], note_items))
    model = connect("responses", effort="high")
    await step(model, await step(model, START))
    body = model_server.requests[-1]
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert (body["prompt_cache_key"], body["reasoning"]) == (
        "conversation",
        {"effort": "high", "summary": "auto"},
    )
    assert body["tools"][0]["strict"] is False
    assert body["input"][1:4] == sent_items and sent_items[1]["phase"] == "commentary"


async def test_a_model_without_reasoning_gets_what_it_accepts(connect, model_server):
    model_server.script(
        error(
            400,
            "Your organization must be verified to generate reasoning summaries.",
            param="reasoning.summary",
        ),
        error(400, "Encrypted content is not supported with this model.", param="include"),
        [think("Not encrypted."), call("find")],
    )
    model = connect("responses")
    await step(model, await step(model, START))
    assert not {"reasoning", "include"} & set(model_server.requests[-1]) and model_server.rejections == []


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (
            {
                "type": "response.failed",
                "response": {"error": {"code": "invalid_prompt", "message": "Flagged"}},
            },
            "Flagged",
        ),
        (
            {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}},
            "content filter",
        ),
        ({"type": "error", "code": "context_length_exceeded", "message": "Too much"}, "/compact"),
    ],
)
async def test_a_failed_response_names_its_cause_at_once(connect, model_server, ending, words):
    model_server.script(cut(call("find"), lambda events: [*events[:-1], ending]))
    with pytest.raises(ModelError, match=words):
        await connect("responses").complete(START, TOOLS)


@pytest.mark.parametrize(
    ("api", "body"),
    [
        (
            "messages",
            {"type": "message", "content": [{"type": "text", "text": "Whole"}], "stop_reason": "end_turn"},
        ),
        (
            "responses",
            {"output": [{"type": "message", "content": [{"type": "output_text", "text": "Whole"}]}]},
        ),
    ],
)
async def test_a_server_that_does_not_stream_is_understood(connect, model_server, api, body):
    model_server.script(plain(body))
    assert (await connect(api).complete(START, TOOLS)).text == "Whole"


@pytest.mark.parametrize("api", ["messages", "responses"])
async def test_a_chat_stream_on_another_protocol_is_named(connect, model_server, api):
    model_server.script(chunks("Hello"))
    with pytest.raises(ModelError, match="Check --api"):
        await connect(api).complete(START, TOOLS)


@pytest.mark.parametrize("wrong", [None, 5, "text", [], {}, [[]]], ids=repr)
@pytest.mark.parametrize("api", ["messages", "responses"])
async def test_a_field_of_the_wrong_type_is_no_crash(connect, model_server, api, wrong):
    def spoil(key, value):
        if isinstance(value, list):
            return [spoil(key, item) for item in value]
        if isinstance(value, dict):
            return {name: wrong if name == key else spoil(key, item) for name, item in value.items()}
        return value

    model = connect(api)
    for key in ("type", "index", "delta", "item", "content", "usage", "name", "response", "arguments"):
        spoilt = cut([think("a"), "b", call("find")], lambda events, key=key: spoil(key, events))
        model_server.script(spoilt)
        answer = await model.complete(START, TOOLS)
        assert isinstance(answer.text, str) and all(isinstance(made.args, dict) for made in answer.calls)


async def test_claude_through_openrouter_gets_cache_markers(connect, model_server):
    model = connect("chat", provider="openrouter", name="anthropic/claude-x")
    model_server.script(call("find"))
    await step(model, await step(model, START))
    first, second = model_server.requests
    assert [item["text"] for item in marked(second)] == ["Rules.", "ok"]
    assert without_cache_markers(second["messages"][:2]) == without_cache_markers(first["messages"])

    other = connect(**vars(replace(model.choice, name="openai/gpt-x")))
    await step(other, START)
    assert marked(model_server.requests[-1]) == []


async def test_the_user_hears_when_thinking_cannot_be_switched_off(connect, model_server, console):
    model_server.script(error(400, '"thinking.type.disabled" is not supported for this model.'))
    await connect("messages", effort="none").complete(START, TOOLS)
    assert [body.get("thinking") for body in model_server.requests] == [{"type": "disabled"}, None]
    assert "refused the effort none" in console.text
