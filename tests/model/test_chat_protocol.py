import copy
import json

import pytest

from superagent.core.message_codec import message_from_json
from superagent.documents.schemas import repair_schema
from superagent.model.protocols import chat_request as wire
from superagent.model.providers import ModelChoice
from superagent.model.request import ToolDefinition
from tests.support.model_server import Rejected, check_request


def says(role, content="x", **fields):
    return {"role": role, "content": content, **fields}


def calls(name="f", arguments="{}"):
    return says("assistant", "", tool_calls=[{"id": "1", "function": {"name": name, "arguments": arguments}}])


def tool(name="f", **parameters):
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


RESULT = says("tool", tool_call_id="1")


@pytest.fixture
def encoder():
    return wire.RequestEncoder(ModelChoice("openai", "m", "unused"))


def typed(messages):
    return [message_from_json(message) for message in messages]


def defined(**parameters):
    return ToolDefinition("f", "Does it.", parameters)


def sent(encoder, messages, tools=()):
    body = json.loads(encoder.encode(typed(messages), tools, {}))
    check_request(body)
    return body


def test_a_history_left_by_interruptions_is_made_acceptable_and_is_not_changed(encoder):
    messages = [
        says("system", "Rules"),
        says("user", "One", _title="private"),
        says("system", "Context"),
        says("user", "Two\x00\ud83d"),
        calls(),
        RESULT,
        says("user", "Stop that"),
        says("assistant", ""),
    ]
    history = typed(messages)
    before = copy.deepcopy(history)
    encoder.encode(history[:2], [], {})
    encoder.encode(history, [], {})
    outgoing = sent(encoder, messages)["messages"]
    assert outgoing[:2] == [says("system", "Rules"), says("user", "One\n\nContext\n\nTwo\ufffd\ufffd")]
    assert outgoing[3] == RESULT
    assert outgoing[-2] == says("user", "Stop that")
    assert history == before


def test_each_message_and_the_tools_are_encoded_once(encoder, monkeypatch):
    messages, tools, encoded = [says("user"), says("assistant")] * 50, [defined()], []
    encoder.encode(typed(messages), tools, {})
    monkeypatch.setattr(
        wire, "encode_json", lambda value: encoded.append(value) or json.dumps(value).encode()
    )
    assert len(sent(encoder, [*messages, says("user", "New")], tools)["messages"]) == 101
    assert encoded == [says("user", "New"), {"model": "m", "stream": True}]


def test_a_changed_history_or_tool_list_is_encoded_afresh(encoder):
    encoder.encode(typed([says("system", "Old"), says("user")]), [defined()], {})
    body = sent(encoder, [says("system", "New"), says("user")])
    assert body == {"model": "m", "stream": True, "messages": [says("system", "New"), says("user")]}


def test_an_array_without_items_is_accepted_once_repaired(encoder):
    parameters, _ = repair_schema({"properties": {"paths": {"type": "array"}}})
    (offered,) = sent(encoder, [says("user")], [defined(**parameters)])["tools"]
    assert offered["function"]["parameters"]["properties"]["paths"] == {"type": "array", "items": {}}


def test_deepseek_gets_empty_reasoning_on_another_models_messages():
    encoder = wire.RequestEncoder(ModelChoice("deepseek", "m", "unused"))
    foreign = calls() | {"reasoning_content": "private", "_endpoint": "other"}
    assert sent(encoder, [says("user"), foreign, RESULT])["messages"][1]["reasoning_content"] == ""


def test_a_hooks_own_content_list_and_fields_are_sent_as_they_are(encoder):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    given = says("user", [image], name="reviewer")
    assert json.loads(encoder.encode(typed([given]), [], {}))["messages"] == [given]
    (joined,) = json.loads(encoder.encode(typed([given, says("user", "What is it?")]), [], {}))["messages"]
    assert joined["content"] == [image, {"type": "text", "text": "What is it?"}]


@pytest.mark.parametrize(
    ("messages", "tools", "complaint"),
    [
        ([calls()], [], "no result"),
        ([calls(), says("user")], [], "no result"),
        ([RESULT], [], "no call"),
        ([calls(name="a b"), RESULT], [], "bad tool name"),
        ([calls(arguments='{"a'), RESULT], [], "broken JSON"),
        ([says("user", "\ud83d")], [], "surrogate"),
        ([says("system"), says("system")], [], "not first"),
        ([calls(), RESULT, says("user")], [], "after a tool"),
        ([says("user")], [tool("a.b")], "bad tool name"),
        ([says("user")], [tool(properties={"a": {"type": "array"}})], "without items"),
    ],
)
def test_the_scripted_server_rejects_what_real_ones_do(messages, tools, complaint):
    with pytest.raises(Rejected, match=complaint):
        check_request({"model": "m", "messages": messages} | ({"tools": tools} if tools else {}))
