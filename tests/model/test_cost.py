"""Usage, prices and --max-cost."""

import json
import subprocess
import sys

import pytest

from superagent.core.errors import ConfigError
from superagent.model.prices import Prices
from superagent.model.providers import PROVIDERS
from superagent.model.usage import BilledModel, Ledger, Usage
from superagent.settings import Settings
from superagent.ui.status import status_line
from tests.support.files import write
from tests.support.model_server import call, chunks, cut, delta, think
from tests.support.program import superagent
from tests.support.session import enter, switch_on

RATES = {"input": 2, "output": 10, "cached": 0.2, "cacheWrite": 2.5}
TOKENS = (10_000, 6_000, 2_000, 500)
COST = (2_000 * 2 + 6_000 * 0.2 + 2_000 * 2.5 + 500 * 10) / 1e6  # 0.0152


def set_prices(project, **prices):
    write(project.settings_folder / "model-config.json", {"superagent": {"prices": prices}})
    return Settings.of(project)


@pytest.fixture
def server(project, model_server):
    set_prices(project, scripted=RATES)
    model_server.tokens = TOKENS
    return model_server


@pytest.mark.parametrize(
    ("provider", "name", "cost"),
    [
        ("anthropic", "claude-sonnet-5", COST),
        ("openai", "claude-sonnet-5", COST),
        ("custom", "anthropic/claude-sonnet-5", COST),
        ("ollama", "claude-sonnet-5", 0),
        ("llamacpp", "default", 0),
        ("openai", "nobody-knows", None),
    ],
)
def test_a_price_goes_by_the_models_name(project, provider, name, cost):
    assert Prices(Settings.of(project)).cost(BilledModel(provider, name), Usage(*TOKENS)) == pytest.approx(
        cost
    )


def test_every_default_model_but_openrouters_has_a_price(project):
    prices = Prices(Settings.of(project))
    unknown = [row.name for row in PROVIDERS if not prices.is_known(BilledModel(row.name, row.model))]
    assert unknown == ["openrouter"]


def test_many_small_requests_are_not_priced_as_one_long_one(project):
    prices, ledger = Prices(Settings.of(project)), Ledger()
    model = BilledModel("openai", "gpt-5.5")
    for _ in range(10):
        ledger.add(model, Usage(input=100_000))
    assert prices.total(ledger) == 5 < prices.cost(model, ledger.total)


@pytest.mark.parametrize(
    "entry", [3, {"input": 1}, {"input": "1", "output": 1}, RATES | {"cachd": 1}, RATES | {"input": -1}]
)
def test_a_wrong_price_names_the_form(project, entry):
    with pytest.raises(ConfigError, match=r"prices\.m.*dollars per million"):
        Prices(set_prices(project, m=entry))


def test_the_json_result_sums_the_turn(project, server):
    server.script([think("Hm."), call("project_tree")])
    run = superagent(
        project, *server.flags, "--api", "messages", "--output-format", "stream-json", "-p", "Go"
    )
    *events, result = map(json.loads, run.stdout.splitlines())
    assert result["usage"] == {"input": 20_000, "cached": 12_000, "cache_write": 4_000, "output": 1_000}
    assert result["cost_usd"] == pytest.approx(2 * COST)
    assert "".join(event["text"] for event in events if event["type"] == "reasoning") == "Hm."


def test_an_unknown_price_is_null(project, model_server):
    run = superagent(project, *model_server.flags, "--output-format", "json", "-p", "Go")
    assert json.loads(run.stdout)["cost_usd"] is None


def test_a_text_run_over_messages_loads_neither_prices_nor_an_sdk(project, model_server):
    model_server.script([think("Hm."), call("project_tree")])
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "superagent",
        *model_server.flags,
        "--api=messages",
        "-p",
        "Go",
    ]
    run = subprocess.run(command, cwd=project.root, input="", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.stdout == "Done.\n" and {"httpx2", "Hm."} <= imported
    assert not {"genai_prices.types", "openai._client", "anthropic", "pydantic"} & imported


async def test_context_and_the_status_line_show_the_conversations_cost_after_a_resume(start, server):
    first = await start(server)
    await enter(first, "One")
    app = await start(server, resume=first.agent.session_id, in_repl=True)
    await enter(app, "Two")
    shown = (await enter(app, "/context")).text
    assert "cached: 12,000 of 20,000 input tokens" in shown and "cost: $0.0304" in shown
    assert "60% cached · $0.0304" in "".join(text for _, text in status_line(app.command_context(), 200))


async def test_sub_agents_and_broken_answers_count(start, server, project, waits):
    write(project.root / ".agent/agents/helper.md", "You help.")
    switch_on(project, ".agent/agents")
    server.script(
        call("subagent", name="helper", prompt="Part."), cut("Half", lambda events: events[:3], "drop")
    )
    app = await start(server, api="messages")
    await enter(app, "Go")
    assert (
        app.agent.spending.turn.total
        == app.agent.conversation.ledger.total
        == Usage(40_000, 24_000, 8_000, 1_501)
    )


async def test_the_limit_ends_a_turn_before_its_next_call_and_the_next_turn_starts_afresh(
    start, server, project
):
    server.script(call("project_tree"), call("file_write", file_path="late.txt", content="x"))
    app = await start(server, max_cost=0.02, permission_mode="bypass")
    outcome = await enter(app, "Go")
    assert outcome.exit_code == 1 and "cost $0.0304, over the limit of $0.0200" in outcome.text
    assert len(server.requests) == 2 and not (project.root / "late.txt").exists()
    assert (await enter(app, "Again")).text == "Done."


async def test_the_limit_stops_a_sub_agent_and_its_parent(start, server, project):
    write(project.root / ".agent/agents/helper.md", "You help.")
    switch_on(project, ".agent/agents")
    server.script(call("subagent", name="helper", prompt="Part."), *[call("project_tree")] * 5)
    assert (await enter(await start(server, max_cost=0.02), "Go")).over_budget
    assert len(server.requests) == 2


async def test_a_limit_that_cannot_be_kept_is_refused(start, server):
    with pytest.raises(ConfigError, match=r'price.*Add "other" to "prices"'):
        await start(base_url=server.url, model="other", max_cost=1)
    app = await start(server, max_cost=1)
    server.script(chunks("No counts.", delta("stop")))
    assert "sent no token counts" in (await enter(app, "Go")).text
    await enter(app, "/model other")
    assert (await enter(app, "Go")).exit_code == 2 and len(server.requests) == 1


@pytest.mark.parametrize("amount", ["0", "nan", "two"])
def test_a_limit_must_be_an_amount(project, amount):
    run = superagent(project, "--max-cost", amount, "/help")
    assert run.returncode == 2 and "amount of dollars" in run.stderr
