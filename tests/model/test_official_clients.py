"""The vendors' own packages read the scripted server's streams, and their types accept our requests."""

from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter

from superagent.core.messages import Image, text_message, tool_message
from superagent.model.request import ToolDefinition
from tests.support.model_server import call, think

STEP = [think("Plan."), "Looking.", call("find", word="café"), call("find", word="tea")]
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def scripted(model_server):
    model_server.tokens = (100, 60, 30, 7)
    model_server.script(STEP)


def test_anthropic_reads_the_messages_stream_and_can_send_it_back(model_server):
    import anthropic

    url = model_server.url.removesuffix("/v1")
    with anthropic.Anthropic(
        base_url=url, api_key="unused", max_retries=0, _strict_response_validation=True
    ) as client:
        with client.messages.stream(model="scripted", max_tokens=99, messages=HELLO) as stream:
            message = stream.get_final_message()
        thinking, text, first, second = message.content
        results = [
            {"type": "tool_result", "tool_use_id": made.id, "content": "ok"} for made in (first, second)
        ]
        history = [
            *HELLO,
            {"role": "assistant", "content": message.content},
            {"role": "user", "content": results},
        ]
        with client.messages.stream(model="scripted", max_tokens=99, messages=history) as stream:
            assert stream.get_final_text() == "Done."
    assert (thinking.thinking, text.text, first.input) == ("Plan.", "Looking.", {"word": "café"})
    assert (message.stop_reason, message.usage.cache_read_input_tokens, message.usage.output_tokens) == (
        "tool_use",
        60,
        7,
    )


def test_openai_reads_the_responses_stream(model_server):
    import openai

    client = openai.OpenAI(base_url=model_server.url, api_key="unused", _strict_response_validation=True)
    with client, client.responses.stream(model="scripted", input=HELLO) as stream:
        response = stream.get_final_response()
    reasoning, message, first, _ = response.output
    assert (reasoning.summary[0].text, response.output_text, message.phase) == (
        "Plan.",
        "Looking.",
        "commentary",
    )
    assert (first.name, response.usage.input_tokens_details.cached_tokens) == ("find", 60)


def test_openai_reads_the_chat_stream(model_server):
    import openai

    client = openai.OpenAI(base_url=model_server.url, api_key="unused")
    with client, client.chat.completions.stream(model="scripted", messages=HELLO) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert (message.content, message.tool_calls[1].function.arguments) == ("Looking.", '{"word": "tea"}')
    assert completion.usage.prompt_tokens_details.cached_tokens == 60


async def test_our_requests_fit_the_vendors_types(connect, model_server, api):
    model_server.strict_roles = False
    model = connect(api, effort="high")
    tools = [ToolDefinition("find", "Find.", {"type": "object"})]
    history = [text_message("system", "Rules."), text_message("user", "Hello")]
    answer = await model.complete(history, tools, cache_key="key")
    image = Image("image/gif", "R0lGODlh")
    results = [tool_message(made.id, "ok", images=[image]) for made in answer.calls]
    await model.complete([*history, answer.message, *results], tools, cache_key="key")

    body = model_server.requests[-1]
    adapter = TypeAdapter(request_type(api))
    # Validation drops the keys that a type lacks, so the result is equal only if all are known.
    assert evaluated(adapter.validate_python(body)) == evaluated(body)


def request_type(api):
    if api == "messages":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        return MessageCreateParamsStreaming
    if api == "responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        return ResponseCreateParamsStreaming
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    return CompletionCreateParamsStreaming


def evaluated(value):
    """pydantic checks an Iterable only as it is read. `reasoning_content` is an extension of other vendors."""
    if isinstance(value, dict):
        return {key: evaluated(item) for key, item in value.items() if key != "reasoning_content"}
    if isinstance(value, list | Iterator):
        return [evaluated(item) for item in value]
    return value
