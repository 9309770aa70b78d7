import json
from dataclasses import replace

import pytest

from superagent.agent.compaction import compact, is_near_limit
from superagent.agent.conversation import Conversation
from superagent.core.errors import SuperagentError
from superagent.core.messages import Message, ToolCall, text_message, tool_message
from superagent.model.client import Model
from superagent.model.providers import ModelChoice
from tests.support.files import write
from tests.support.model_server import call, error
from tests.support.session import enter


@pytest.fixture
async def model(project, model_server, console):
    model = Model(
        ModelChoice("openai", "scripted", model_server.url, context_window=8000), console, project.env
    )
    yield model
    await model.close()


@pytest.fixture
def conversation(project):
    conversation = Conversation.new(project)
    conversation.append(text_message("user", "Rename every widget."))
    yield conversation
    conversation.close()


def work(conversation, steps, size=1000):
    for step in range(steps):
        ids = [f"{step}a", f"{step}b"]
        conversation.append(Message("assistant", tuple(ToolCall(call_id, "f", "{}") for call_id in ids)))
        for call_id in ids:
            conversation.append(tool_message(call_id, f"<{call_id}>" + "x" * size))


@pytest.mark.parametrize("size", [700, 1500, 2500, 40_000])
async def test_a_turn_carries_on_after_each_compaction(conversation, model, model_server, size):
    for _ in range(2):
        work(conversation, 20, size)
        assert is_near_limit(conversation, model.choice)
        await compact(conversation, model, "the tests")
        assert "the tests" in model_server.requests[-1]["messages"][0]["content"]
        assert not is_near_limit(conversation, model.choice)
        assert conversation.messages[0].text.endswith("was:\n\nRename every widget.")
        assert (await model.complete(conversation.messages, [])).text == "Done."


async def test_a_history_over_the_real_limit_is_read_whole_in_pieces(conversation, model, model_server):
    accepted = []

    def small_server(body):
        if len(json.dumps(body)) > 4000:
            return error(400, code="context_length_exceeded")
        accepted.append(body["messages"][1]["content"])
        return f"Summary {len(accepted)}."

    model_server.script(*[small_server] * 100)
    work(conversation, 10)
    await compact(conversation, model)
    assert "Summary 1." in accepted[1]
    assert f"Summary {len(accepted)}." in conversation.messages[0].text
    pieces = [text.partition("<transcript>\n")[2].partition("\n</transcript>")[0] for text in accepted]
    covered = "".join(pieces) + "".join(message.text for message in conversation.messages)
    assert all(f"<{step}{letter}>" in covered for step in range(10) for letter in "ab")


async def test_a_new_prompt_and_an_open_call_stay_as_they_are(conversation, model):
    prompt = text_message("user", "y" * 9000)
    waiting = Message("assistant", (ToolCall("z", "f", "y" * 9000),))
    for last in (prompt, waiting):
        work(conversation, 3)
        conversation.append(last)
        await compact(conversation, model)
        assert conversation.messages[1:] == [last]


@pytest.mark.parametrize("failure", [error(401), " "])
async def test_a_failure_half_way_changes_nothing(conversation, model, model_server, failure):
    work(conversation, 20)
    messages, data = list(conversation.messages), conversation.path.read_bytes()
    model_server.script("First part.", failure)
    with pytest.raises(SuperagentError):
        await compact(conversation, model)
    assert (conversation.messages, conversation.path.read_bytes()) == (messages, data)


async def test_a_lone_prompt_is_never_summarised_away(conversation, model):
    assert not is_near_limit(conversation, replace(model.choice, context_window=1))
    with pytest.raises(SuperagentError, match="no history"):
        await compact(conversation, model)


async def test_results_that_the_model_has_not_read_are_cut_but_kept(conversation, model):
    work(conversation, 2, 25_000)
    await compact(conversation, model)
    assert [message.text[:4] for message in conversation.messages[2:]] == ["<1a>", "<1b>"]
    assert not is_near_limit(conversation, model.choice)


async def test_a_long_system_prompt_warns_once_and_starts_no_summary(project, start, model_server, console):
    write(project.settings_folder / "model-config.json", {"superagent": {"contextWindow": 30_000}})
    write(project.root / "AGENTS.md", "Be brief. " * 10_000)
    model_server.script(call("system_date"), call("system_date"))
    app = await start(model_server)
    for prompt in ("one", "two"):
        await enter(app, prompt)
    assert (console.text.count("of 30,000 tokens"), len(model_server.requests)) == (1, 4)
