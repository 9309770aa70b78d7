"""Servers that limit, refuse, flood or cut short."""

import pytest

from superagent.core.errors import SuperagentError
from superagent.core.messages import text_message
from superagent.model.client import Model
from superagent.model.failures import ModelError
from superagent.model.providers import ModelChoice
from superagent.model.tool_schemas import sendable_schema
from tests.support.files import write, write_hook
from tests.support.model_server import Stream, call, chunks, delta, error, stall
from tests.support.python_hooks import python_hook
from tests.support.session import enter, switch_on

HELLO = [text_message("user", "Hello")]
CUT_SUMMARY = chunks("The user wants to", delta("length"))


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (error(429, "Quota exceeded. Please retry in 48s."), 48),
        (error(429, "Rate limit reached for tokens per min. Please try again in 1m26.5s."), 86.5),
        (error(429, "Please try again in 250ms."), 0.25),
        (error(429, "Please retry after 20 seconds."), 20),
        (error(429, details=[{"retryDelay": "27s"}]), 27),
        (error(429, "Please retry in 48s.", headers={"Retry-After": "3"}), 3),
    ],
)
async def test_a_wait_in_the_body_is_kept(connect, model_server, waits, refusal, wait):
    model_server.script(refusal)
    await connect("chat").complete(HELLO, [])
    assert waits == [wait]


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (
            error(429, "Retry in 27s.", details=[{"quotaId": "GenerateRequestsPerDayPerProject"}]),
            "daily quota",
        ),
        (error(429, "Rate limit exceeded: free-models-per-day"), "daily quota"),
        (error(400, "You have reached your specified API usage limits."), "spend limit, or"),
        (error(429, "Limit reached.", code="project_spend_limit_exceeded"), "spend limit, or"),
        (error(403, "Key limit exceeded"), "spend limit, or"),
    ],
)
async def test_a_used_up_allowance_is_not_retried(connect, model_server, waits, refusal, advice):
    model_server.script(refusal)
    with pytest.raises(ModelError, match=advice):
        await connect("chat").complete(HELLO, [])
    assert waits == []


async def test_the_newer_name_of_the_output_limit_is_used_once_asked_for(connect, model_server):
    model_server.script(error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."))
    model = connect("chat")
    for _ in range(2):
        await model.complete(HELLO, [], max_tokens=9)
    limits = [(body.get("max_tokens"), body.get("max_completion_tokens")) for body in model_server.requests]
    assert limits == [(9, None), (None, 9), (None, 9)]


async def test_a_query_string_stays_after_the_path(connect, model_server, api):
    await connect(api, base_url=f"{model_server.url}?api-version=2025-04-01", api_key="key").complete(
        HELLO, []
    )
    path = {"chat": "chat/completions"}.get(api, api)
    assert model_server.paths == [f"/v1/{path}?api-version=2025-04-01"]
    assert model_server.headers[0]["x-api-key" if api == "messages" else "api-key"] == "key"


async def test_an_endless_error_body_is_cut(connect, model_server, api):
    model_server.script(Stream((b"Broken " * 20_000,), "stall", status=400))
    with pytest.raises(ModelError, match="answered 400: Broken"):
        await connect(api).complete(HELLO, [])


async def test_a_stream_of_empty_deltas_is_a_stall(connect, model_server, console, api, monkeypatch):
    monkeypatch.setattr("superagent.model.transport.MAX_IDLE_EVENTS", 20)
    empty = {
        "chat": delta(content=""),
        "messages": {"type": "ping"},
        "responses": {"type": "response.output_text.delta", "delta": ""},
    }[api]
    model_server.script(stall(*[empty] * 30), [call("find")] * 30)
    assert len((await connect(api).complete(HELLO, [])).calls) == 30
    assert "empty chunks" in console.text


async def test_a_socks_proxy_for_all_does_not_hide_the_proxy_for_the_scheme(model_server, console, project):
    proxy = model_server.url.removesuffix("/v1")
    env = {"all_proxy": "socks5://127.0.0.1:1", "http_proxy": proxy}
    model = Model(ModelChoice("openai", "m", "http://gateway.invalid/v1"), console, env)
    assert (await model.complete(HELLO, [])).text == "Done."
    await model.close()
    assert model_server.paths == ["http://gateway.invalid/v1/chat/completions"]


async def test_a_summary_that_is_cut_off_gets_more_room(start, model_server):
    app = await start(model_server)
    model_server.script("Long. " * 200, CUT_SUMMARY, "The whole summary.")
    await enter(app, "One")
    await enter(app, "/compact")
    first, second = (body["max_tokens"] for body in model_server.requests[1:])
    assert second == 4 * first and "The whole summary." in app.agent.messages[0].text


async def test_a_summary_that_is_cut_off_twice_changes_nothing(start, model_server):
    app = await start(model_server)
    model_server.script("Long. " * 200, CUT_SUMMARY, CUT_SUMMARY)
    await enter(app, "One")
    before = list(app.agent.messages)
    with pytest.raises(SuperagentError, match="cut off twice, so nothing changed"):
        await app.agent.compact("manual")
    assert app.agent.messages == before


@pytest.mark.parametrize(
    ("prompt", "first_step", "kept"),
    [
        ("Release it", call("skill", name="release"), 'skill "release" was in use'),
        ("/skill-release now", call("project_tree"), "Always tag first."),
    ],
)
async def test_a_skill_outlives_two_summaries(start, model_server, project, prompt, first_step, kept):
    skill = "---\nname: release\ndescription: Releases.\n---\nAlways tag first."
    write_hook(project, "ship", {}, {"skills/release/SKILL.md": skill})
    switch_on(project, "ship")
    app = await start(model_server)
    model_server.script(first_step, "Long. " * 900, "Summary.", "Long. " * 900, "Summary.")
    for line in (prompt, "/compact", "More", "/compact", "Go on"):
        assert (await enter(app, line)).status == "done"
    assert model_server.requests[-1]["messages"][1]["content"].count(kept) == 1


async def test_a_hooks_call_is_sent_as_given(start, model_server, project, api):
    body = """
    content = [{"type": "text", "text": "Rate it."}, {"type": "image_url", "image_url": {"url": "data:image/gif;base64,R0lGODlh"}}]
    await HookHelpers.call(coder, messages=[{"role": "user", "content": content}], temperature=0, timeout=5)
    """
    python_hook(project, "start", body)
    await start(model_server, api=api)
    (sent,) = model_server.requests
    text, image = (sent.get("input") or sent["messages"])[0]["content"]
    assert (sent["temperature"], text["text"]) == (0, "Rate it.") and "R0lGODlh" in str(image)
    assert "timeout" not in sent and model_server.rejections == []


@pytest.mark.parametrize(("strict", "between"), [(False, []), (True, ["assistant"])])
async def test_a_hooks_message_follows_the_result_unless_the_server_refuses(
    start, model_server, project, strict, between
):
    python_hook(
        project, "post_tool", 'HookHelpers.append_message(coder, {"role": "user", "content": "Lint it."})'
    )
    write(project.root / "a.txt", "apple")
    model_server.strict_roles = strict
    model_server.script(call("read_file", file_path="a.txt"))
    assert (await enter(await start(model_server), "Go")).text == "Done."
    messages = model_server.requests[-1]["messages"]
    assert [message["role"] for message in messages[3:]] == ["tool", *between, "user"]
    assert messages[-1]["content"] == "Lint it."


def test_branches_behind_references_are_merged_and_a_circle_ends():
    schema = {
        "allOf": [{"$ref": "#/$defs/base"}, {"$ref": "#"}],
        "oneOf": [{"properties": {"kind": {"const": kind}}, "required": ["kind"]} for kind in "ab"],
        "$defs": {"base": {"properties": {"id": {"type": "string"}}, "required": ["id"]}},
    }
    flat = sendable_schema(schema)
    assert flat["properties"] == {
        "kind": {"anyOf": [{"const": "a"}, {"const": "b"}]},
        "id": {"type": "string"},
    }
    assert (flat["type"], flat["required"]) == ("object", ["id"]) and '"oneOf"' in flat["description"]
