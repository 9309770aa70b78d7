import json

import pytest

from superagent.core.message_codec import message_from_json, message_to_json

CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"a":1}'}}
VERSION_1 = [
    {"role": "user", "content": "The whole prompt", "_title": "/review"},
    {"role": "user", "content": "A summary", "_request": "Rename it."},
    {"role": "user", "content": "A summary", "_needs_no_answer": True},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {
        "role": "assistant",
        "content": "Looking.",
        "tool_calls": [CALL | {"extra_content": {"google": {"thought_signature": "s"}}}],
        "reasoning_content": "",
        "reasoning_details": [{"type": "reasoning.text", "text": "Hm", "signature": "s"}],
        "_endpoint": "0123456789ab",
    },
    {"role": "tool", "tool_call_id": "1", "content": "Error: no such file"},
    {"role": "user", "content": "From a later release", "_unknown": [1]},
]


@pytest.mark.parametrize("record", VERSION_1)
def test_a_stored_message_is_written_back_as_it_was(record):
    assert json.dumps(message_to_json(message_from_json(record))) == json.dumps(record)


def test_a_failed_result_is_recognised():
    for content, is_error in [("Error: no such file", True), ("No Error: here", False)]:
        assert (
            message_from_json({"role": "tool", "tool_call_id": "1", "content": content}).is_error == is_error
        )


@pytest.mark.parametrize(
    "value", [None, [], {}, {"role": 1}, {"role": "a", "tool_calls": 1}, {"role": "a", "tool_calls": [{}]}]
)
def test_other_values_are_not_messages(value):
    assert message_from_json(value) is None
