import asyncio
import json
import socket
from dataclasses import replace

import pytest

from superagent.core.console import Activity, AnswerEnded, AnswerText, Note
from superagent.core.environment import Environment
from superagent.core.messages import text_message, tool_message
from superagent.model import providers
from superagent.model.client import Model, RetryPolicy
from superagent.model.failures import ContextExceeded, ModelError
from superagent.model.providers import ModelChoice, choose_model
from superagent.settings import Settings
from tests.support.files import until
from tests.support.model_server import (
    ModelServer,
    broken,
    call,
    call_delta,
    chunks,
    delta,
    error,
    plain,
    stall,
    usage,
)

HELLO = [text_message("user", "Hello")]


@pytest.fixture
def waits():
    return []


@pytest.fixture
async def make_model(model_server, console, waits):
    models = []

    async def sleep(seconds):
        waits.append(seconds)

    def make(stall_seconds=60, env=None, **changes):
        choice = replace(ModelChoice("openai", "scripted", model_server.url), **changes)
        policy = RetryPolicy(attempts=3, stall_seconds=stall_seconds, sleep=sleep)
        models.append(Model(choice, console, env or Environment.of_process(), policy))
        return models[-1]

    yield make
    for model in models:
        await model.close()


@pytest.fixture
def model(make_model):
    return make_model()


def history_with(answer):
    results = [tool_message(made.id, "ok") for made in answer.calls]
    return [*HELLO, answer.message, *results]


async def test_an_answer_is_streamed_inside_an_activity(model, model_server, console):
    model_server.script("Hi there")
    assert (await model.complete(HELLO, [])).text == "Hi there"
    assert console.notices == [
        Activity("Thinking", True),
        AnswerText("Hi t"),
        AnswerText("here"),
        AnswerEnded(),
        Activity("Thinking", False),
    ]


async def test_a_quiet_request_shows_nothing(model, model_server, console):
    assert (await model.complete(HELLO, [], quiet=True, max_tokens=7)).text == "Done."
    assert console.notices == []
    assert model_server.requests[0]["max_tokens"] == 7


async def test_one_connection_serves_every_request(model, model_server):
    for _ in range(3):
        await model.complete(HELLO, [])
    assert len(model_server.connections) == 1


A, B = '{"a":1}', '{"b":2}'
TWO_CALLS = {
    "index 0 for all": [call_delta("f", A, index=0, id="x"), call_delta("f", B, index=0, id="y")],
    "no index": [call_delta("f", A, id="x"), call_delta("f", B[:3], id="y"), call_delta(None, B[3:])],
    "no id": [call_delta("f", A, index=0), call_delta("f", B, index=1)],
    "no id and index 0": [call_delta("f", A, index=0, id=""), call_delta("f", B, index=0, id="")],
    "one id for all": [call_delta("f", A, index=0, id="x"), call_delta("f", B, index=1, id="x")],
    "empty id and name later": [
        call_delta("f", "", index=0, id="x"),
        call_delta("", A, index=0, id=""),
        call_delta("f", B, index=1, id="y"),
    ],
    "objects": [call_delta("f", {"a": 1}, index=0, id="x"), call_delta("f", {"b": 2}, index=1, id="y")],
    "an opening {}": [
        call_delta("f", "{}", index=0, id="x"),
        call_delta(None, A, index=0),
        call_delta("f", json.dumps(B), index=1, id="y"),
    ],
}


@pytest.mark.parametrize("events", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_calls_are_told_apart_and_kept_although_the_finish_reason_is_stop(model, model_server, events):
    model_server.script(chunks(*events, delta("stop")))
    answer = await model.complete(HELLO, [])
    assert [(made.name, made.args, made.problem) for made in answer.calls] == [
        ("f", {"a": 1}, ""),
        ("f", {"b": 2}, ""),
    ]
    assert (await model.complete(history_with(answer), [])).text == "Done."


@pytest.mark.parametrize("arguments", ["", None, " ", "null"])
async def test_empty_arguments_are_an_empty_object(model, model_server, arguments):
    model_server.script(chunks(call_delta("f", arguments, index=0, id="x"), delta("tool_calls")))
    (made,) = (await model.complete(HELLO, [])).calls
    assert (made.id, made.args, made.problem) == ("x", {}, "")


@pytest.mark.parametrize(
    ("arguments", "finish", "problem"),
    [
        ('{"path": "a', "length", "cut off"),
        ("", "length", "cut off"),
        ("{path}", "tool_calls", "not valid JSON"),
        ('{"n": NaN}', "tool_calls", "not valid JSON"),
        ('{"n": 1e999}', "tool_calls", "not valid JSON"),
        ("[1]", "tool_calls", "must be a JSON object"),
        pytest.param('{"a":' * 100 + "1" + "}" * 100, "tool_calls", "levels deep", id="deep"),
        pytest.param("[" * 10_000 + "]" * 10_000, "tool_calls", "levels deep", id="very deep"),
    ],
)
async def test_a_bad_call_has_a_problem_and_leaves_a_usable_history(
    model, model_server, arguments, finish, problem
):
    model_server.script(chunks(call_delta("read file!", arguments, index=0, id="x"), delta(finish)))
    answer = await model.complete(HELLO, [])
    assert problem in answer.calls[0].problem
    assert answer.truncated == (finish == "length")
    assert (await model.complete(history_with(answer), [])).text == "Done."


async def test_provider_fields_go_back_only_to_the_endpoint_that_sent_them(model, make_model, model_server):
    signature = {"google": {"thought_signature": "abc"}}
    block = {"type": "reasoning.text", "index": 0}
    model_server.script(
        chunks(
            delta(reasoning_content="Let ", reasoning_details=[block | {"text": "Let "}]),
            delta(reasoning_content="me", reasoning_details=[block | {"text": "me"}]),
            delta(reasoning_details=[block | {"signature": "s"}]),
            call_delta("f", "{}", id="x", extra_content=signature),
        )
    )
    history = history_with(await model.complete(HELLO, []))
    await model.complete(history, [])
    sent = model_server.requests[-1]["messages"][1]
    assert sent["reasoning_content"] == "Let me"
    assert sent["reasoning_details"] == [block | {"text": "Let me", "signature": "s"}]
    assert sent["tool_calls"][0]["extra_content"] == signature
    with ModelServer() as other:
        await make_model(base_url=other.url).complete(history, [])
    sent = other.requests[-1]["messages"][1]
    assert set(sent) == {"role", "content", "tool_calls"}
    assert set(sent["tool_calls"][0]) == {"id", "type", "function"}


async def test_comments_are_skipped_and_usage_without_choices_is_counted(model, model_server):
    line = 'data:{"choices":[{"delta":{"content":"a\u2028é"}}]}\r\n\r\n'.encode()
    pieces = [bytes([byte]) for byte in line]
    model_server.script(chunks(b": PROCESSING\n\n", *pieces, delta("stop"), usage(12, 3)))
    answer = await model.complete(HELLO, [])
    assert (answer.text, answer.input_tokens, answer.output_tokens) == ("a\u2028é", 12, 3)


async def test_text_is_cleaned_and_a_split_surrogate_pair_is_kept(model, model_server, console):
    model_server.script(chunks("a\ud83d", "\ude00\x00", "\ud83d"), call("f", text="\ud83d\x00"))
    assert (await model.complete(HELLO, [])).text == "a😀\ufffd\ufffd"
    assert console.of(AnswerText) == [AnswerText("a"), AnswerText("😀\ufffd")]
    assert (await model.complete(HELLO, [])).calls[0].args == {"text": "\ufffd\ufffd"}


async def test_an_answer_that_is_not_a_stream_is_read(model, model_server):
    model_server.script(plain({"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]}))
    assert (await model.complete(HELLO, [])).text == "Whole"


@pytest.mark.parametrize(
    "failure",
    [
        error(429),
        error(500),
        plain("<h1>Bad gateway</h1>", 502),
        broken("Half", call_delta("f", "{}", id="x")),
        chunks("Half", b"data: {broken\n\n"),
        chunks("Half", {"error": {"code": 502, "message": "Upstream failed"}}),
        chunks("Half", delta("error")),
    ],
)
async def test_a_passing_failure_is_retried_visibly(model, model_server, console, waits, failure):
    model_server.script(failure, "Whole")
    answer = await model.complete(HELLO, [])
    assert (answer.text, answer.calls) == ("Whole", ())
    assert console.of(AnswerEnded) == [AnswerEnded(discarded=True), AnswerEnded()]
    assert "Retrying in 1 s (attempt 2 of 3)" in console.text
    assert len(waits) == 1


async def test_a_stalled_stream_is_retried(make_model, model_server, console):
    model_server.script(stall("Half"), "Whole")
    assert (await make_model(stall_seconds=1).complete(HELLO, [])).text == "Whole"
    assert "sent nothing for 1 s" in console.text


async def test_a_break_after_the_finish_reason_loses_nothing(model, model_server):
    model_server.script(broken("Whole", delta("stop")))
    assert (await model.complete(HELLO, [])).text == "Whole"


async def test_retries_back_off_and_end(model, model_server, waits):
    model_server.script(*[error(503, "Overloaded")] * 5)
    with pytest.raises(ModelError, match=r"(?s)Overloaded.*All 3 attempts"):
        await model.complete(HELLO, [])
    assert len(model_server.requests) == 3
    assert 1 <= waits[0] < 2 <= waits[1]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
    ],
)
async def test_retry_after_is_honoured(model, model_server, waits, headers, wait):
    model_server.script(error(429, headers=headers))
    await model.complete(HELLO, [])
    assert waits == [wait]


async def test_a_server_may_ask_for_a_retry_of_any_status(model, model_server):
    model_server.script(error(400, headers={"X-Should-Retry": "true"}))
    assert (await model.complete(HELLO, [])).text == "Done."


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (error(401, "Bad key sk-secret-key"), "Bad key ….*OPENAI_API_KEY"),
        (plain([{"error": {"message": "Please pass a valid API key"}}], 400), "valid API key.*apiKeys"),
        (error(404, "No such model"), "No such model.*model's name"),
        (error(429, "Over quota", code="insufficient_quota"), "Add credit"),
        (error(429, headers={"Retry-After": "3600"}), "3,600 s"),
        (error(503, headers={"X-Should-Retry": "false"}), "no retry"),
        (error(500, "tools param requires --jinja flag"), "--jinja"),
        (chunks("Half", {"error": {"code": 400, "message": "Flagged"}}), "Flagged"),
        (plain("<html>Welcome</html>"), "end in /v1"),
        (plain("", 307, {"Location": "/elsewhere"}), "redirects to /elsewhere"),
    ],
)
async def test_a_lasting_failure_names_its_cause_at_once(make_model, model_server, waits, failure, words):
    model_server.script(failure)
    with pytest.raises(ModelError, match=f"(?s){words}") as caught:
        await make_model(api_key="sk-secret-key").complete(HELLO, [])
    assert waits == []
    assert len(str(caught.value).splitlines()) <= 2


@pytest.mark.parametrize(
    "failure",
    [
        error(400, "Too much", code="context_length_exceeded"),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "The input token count (2000000) exceeds the maximum"),
        error(500, "the request exceeds the available context size"),
        chunks({"error": {"message": "This model's maximum context length is 4096 tokens"}}),
        chunks(b'error: {"code":400,"message":"the request exceeds the available context size"}\n\n'),
        error(413),
    ],
)
async def test_an_exceeded_context_is_recognised(model, model_server, failure):
    model_server.script(failure)
    with pytest.raises(ContextExceeded):
        await model.complete(HELLO, [])


async def test_options_that_a_server_refuses_are_changed(model, model_server, console):
    model_server.script(
        error(422, "Unknown field stream_options"),
        error(400, "To use function tools, set reasoning_effort to 'none'."),
    )
    await model.complete(HELLO, [])
    assert "stream_options" not in model_server.requests[-1]
    assert model_server.requests[-1]["reasoning_effort"] == "none"
    assert "reasoning off" in console.text


async def test_a_refused_connection_fails_with_no_retry(make_model, console):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        model = make_model(base_url=f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1")
        with pytest.raises(ModelError, match=r"cannot be reached.*Start the model server"):
            await model.complete(HELLO, [])
    assert console.of(Note) == []


@pytest.mark.parametrize("url", ["no-scheme:8000/v1", "http://", "http://[", "http://127.0.0.1:port/v1"])
async def test_a_malformed_url_is_refused(make_model, url):
    with pytest.raises(ModelError, match="is not a base URL"):
        await make_model(base_url=url).complete(HELLO, [])


async def test_a_key_with_a_stray_character_is_refused(make_model):
    with pytest.raises(ModelError, match="a character that no key has"):
        await make_model(api_key="sk-…").complete(HELLO, [])


async def test_a_missing_key_is_an_error_before_anything_is_sent(project, console, monkeypatch):
    monkeypatch.delattr("superagent.model.transport.Transport")
    model = Model(choose_model(Settings.of(project), "gemini"), console, project.env)
    with pytest.raises(ModelError, match="GEMINI_API_KEY"):
        await model.complete(HELLO, [])


@pytest.mark.parametrize("key", ["", "own-key"])
async def test_the_sdks_variables_do_not_reach_another_server(make_model, model_server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private")
    await make_model(provider="deepseek", api_key=key).complete(HELLO, [])
    assert "private" not in str(model_server.headers)
    assert model_server.headers[0].get("authorization") == (f"Bearer {key}" if key else None)


async def test_openai_gets_the_headers_of_the_given_environment(make_model, model_server, monkeypatch):
    preset = providers.OPENAI._replace(url=model_server.url)
    monkeypatch.setattr(providers, "PROVIDERS", (preset,))
    monkeypatch.setattr("superagent.model.endpoints.OPENAI", preset)
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private")
    env = Environment({"OPENAI_ORG_ID": "org", "OPENAI_CUSTOM_HEADERS": "X-Team: blue"})
    await make_model(env=env, api_key="key").complete(HELLO, [])
    headers = model_server.headers[0]
    assert (headers["openai-organization"], headers["x-team"]) == ("org", "blue")
    assert (headers["authorization"], headers["content-type"]) == ("Bearer key", "application/json")
    assert "private" not in str(headers)


async def test_a_stream_with_the_wrong_content_type_and_an_open_last_event_is_read(model, model_server):
    model_server.script(plain(f"data: {json.dumps(delta('stop', content='Whole'))}"))
    assert (await model.complete(HELLO, [])).text == "Whole"


async def test_an_event_of_several_megabytes_is_read(model, model_server):
    model_server.script(chunks(delta("stop", content="x" * 3_000_000)))
    assert len((await model.complete(HELLO, [])).text) == 3_000_000


async def test_cancelling_ends_the_answer_and_leaves_the_model_usable(model, model_server, console):
    model_server.script(stall("Half"))
    task = asyncio.create_task(model.complete(HELLO, []))
    await until(lambda: console.of(AnswerText) or task.done())
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert console.notices[-2:] == [AnswerEnded(), Activity("Thinking", False)]
    assert (await model.complete(HELLO, [])).text == "Done."


@pytest.mark.parametrize(
    "failure",
    [
        chunks("Half", delta("insufficient_system_resource")),
        chunks(delta("function_call_filter: MALFORMED_FUNCTION_CALL")),
        chunks(),
        chunks("Half", b'event: error\ndata: {"message": "overloaded"}\n\n'),
        plain("<style>a { grid-template-columns: 1fr }</style>", 500),
        error(503, "Too busy", code="invalid_request_error"),
    ],
)
async def test_an_aborted_answer_is_no_answer(model, model_server, failure):
    model_server.script(failure)
    assert (await model.complete(HELLO, [])).text == "Done."


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (chunks("Half", delta("content_filter")), "content filter"),
        (chunks({"choices": [{"error": {"code": 402, "message": "Out of funds"}}]}), "Out of funds"),
    ],
)
async def test_a_refusal_inside_a_stream_is_reported(model, model_server, failure, words):
    model_server.script(failure)
    with pytest.raises(ModelError, match=words):
        await model.complete(HELLO, [])


async def test_keep_alives_do_not_keep_a_stream_open_for_ever(model, model_server, console, monkeypatch):
    monkeypatch.setattr("superagent.model.transport.KEPT_ALIVE_STALLS", 0)
    model_server.script(stall(b": PROCESSING\n\n"), error(400))
    with pytest.raises(ModelError, match="400"):
        await model.complete(HELLO, [])
    assert "keep-alives" in console.text
