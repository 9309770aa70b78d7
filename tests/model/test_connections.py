"""Which protocol, address, headers and window a run gets."""

import pytest

from superagent.core.console import Note
from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.daemon.service import model_flags
from superagent.model.endpoints import request_headers
from superagent.model.providers import choose_model, switch_model
from superagent.settings import Settings
from tests.support.files import write, write_hook
from tests.support.model_server import call, error
from tests.support.program import superagent
from tests.support.session import enter, switch_on

URL = "http://one.invalid/v1"
AZURE = "https://team.openai.azure.com/openai/deployments/x?api-version=2025-04-01"


@pytest.fixture
def given(project):
    """Upper-case names are variables, and the others are settings."""

    def arrange(**values):
        variables = {name: values.pop(name) for name in list(values) if name.isupper()}
        write(project.settings_folder / "model-config.json", {"superagent": values})
        return Settings(project.settings_folder, Environment(variables))

    return arrange


@pytest.mark.parametrize(
    ("values", "flags", "api"),
    [
        ({"OPENAI_API_KEY": "k"}, {}, "responses"),
        ({"ANTHROPIC_API_KEY": "k"}, {}, "messages"),
        ({"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": URL}, {}, "messages"),
        ({"DEEPSEEK_API_KEY": "k"}, {}, "chat"),
        ({"OPENAI_BASE_URL": URL}, {}, "chat"),
        ({"provider": "anthropic", "baseUrl": URL}, {}, "chat"),
        ({"ANTHROPIC_BASE_URL": "http://two.invalid"}, {"provider": "anthropic", "base_url": URL}, "chat"),
        ({"baseUrl": URL, "api": "messages"}, {}, "messages"),
        ({"baseUrl": URL, "api": "messages"}, {"api": "responses"}, "responses"),
        ({"baseUrl": URL, "api": "messages"}, {"provider": "gemini"}, "chat"),
        ({"api": "chat"}, {"provider": "openai"}, "chat"),
    ],
)
def test_the_protocol(given, values, flags, api):
    assert choose_model(given(**values), **flags).api == api


def test_a_wrong_protocol_setting_names_the_fix(given):
    with pytest.raises(ConfigError, match="Did you mean messages"):
        choose_model(given(baseUrl=URL, api="mesages"))


@pytest.mark.parametrize(
    ("provider", "value", "url"),
    [
        ("anthropic", "http://one.invalid", URL),
        ("anthropic", "http://one.invalid/v1/", URL),
        ("anthropic", "http://one.invalid/v1/messages", URL),
        ("ollama", "box", "http://box:11434/v1"),
        ("ollama", "0.0.0.0:8000", "http://0.0.0.0:8000/v1"),
        ("ollama", ":8000", "http://localhost:8000/v1"),
        ("ollama", "::1", "http://[::1]:11434/v1"),
        ("ollama", "https://box/llm/", "https://box/llm/v1"),
    ],
)
def test_a_providers_own_variable_moves_it(given, provider, value, url):
    settings = given(ANTHROPIC_BASE_URL=value, OLLAMA_HOST=value)
    choice = choose_model(settings, provider, f"{provider}/x")
    assert (choice.base_url, choice.name) == (url, "x")


def test_a_service_keeps_the_protocol_that_a_variable_implied(given):
    assert "--api=messages" in model_flags(choose_model(given(ANTHROPIC_BASE_URL=URL), "anthropic"))


def test_stored_headers_stay_with_the_stored_address(given):
    settings = given(baseUrl=URL, headers={"X-Gateway-Key": "private"}, DEEPSEEK_API_KEY="d")
    choice = choose_model(settings)
    assert choice.headers == (("X-Gateway-Key", "private"),) and "private" not in repr(choice)
    assert choose_model(settings, base_url="http://two.invalid/v1").headers == ()
    assert switch_model(settings, choice, "deepseek/x").headers == ()


async def test_headers_are_sent_and_never_shown(given, start, model_server, api):
    given(headers={"Authorization": "Token very-private"})
    model_server.script(error(400, "Bad header: Token very-private"))
    outcome = await enter(await start(model_server, api=api), "Hello")
    assert model_server.headers[0]["authorization"] == "Token very-private"
    assert "Bad header: …" in outcome.text


def test_azures_key_goes_only_to_azure(given):
    settings = given(AZURE_OPENAI_API_KEY="z")
    assert request_headers(choose_model(settings, base_url=AZURE), {})["api-key"] == "z"
    assert choose_model(settings, base_url=f"{URL}?api-version=1").api_key == ""


@pytest.mark.parametrize(
    ("pages", "config", "window"),
    [
        ({"/v1/models": {"data": [{"id": "m", "max_input_tokens": 50_000}]}}, {}, "50,000"),
        ({"/v1/models/m": {"id": "m-20260101", "max_input_tokens": 60_000}}, {"api": "messages"}, "60,000"),
        ({"/v1/models": {"data": [{"id": "gpt-4o", "max_model_len": 9_000}]}}, {"model": "gpt-4o"}, "9,000"),
        ({"/v1/models": {"data": [{"id": "m", "context_length": "many"}]}}, {}, "128,000"),
        (
            {
                "/v1/models": {"data": [{"id": "a.gguf", "owned_by": "llamacpp"}]},
                "/props": {"default_generation_settings": {"n_ctx": 8192}},
            },
            {},
            "8,192",
        ),
        ({}, {"provider": "llamacpp", "model": "claude-haiku-4-5"}, "32,768"),
        ({}, {"model": "claude-haiku-4-5"}, "200,000"),
    ],
)
async def test_the_window_comes_from_the_server_the_preset_or_the_price_list(
    start, model_server, pages, config, window
):
    model_server.pages = pages
    app = await start(**{"base_url": model_server.url, "model": "m"} | config)
    assert f"0 of {window} " in (await enter(app, "/context")).text


async def test_the_window_setting_wins(given, start, model_server):
    given(contextWindow=7000)
    model_server.pages = {"/v1/models": {"data": [{"id": "scripted", "max_input_tokens": 50_000}]}}
    assert "of 7,000" in (await enter(await start(model_server), "/context")).text


async def test_the_first_request_does_not_wait_for_the_window_and_the_second_obeys_it(
    start, model_server, console
):
    model_server.pages = {"/v1/models": {"data": [{"id": "scripted", "max_input_tokens": 10_000}]}}
    model_server.tokens = (9_000, 0, 0, 10)
    fetched_at_first = []
    model_server.script(lambda body: fetched_at_first.extend(model_server.fetched) or call("project_tree"))
    await enter(await start(model_server), "Go")
    assert fetched_at_first == [] and model_server.fetched == ["/v1/models"]
    assert "Summarised the conversation" in console.text


@pytest.mark.parametrize(("window", "warnings"), [(4096, 1), (65_536, 0)])
async def test_ollamas_window_is_read_once_the_model_is_loaded(
    start, model_server, console, window, warnings
):
    def load(body):
        model_server.pages["/api/ps"] = {"models": [{"name": "qwen3:latest", "context_length": window}]}
        return "Hi."

    model_server.script(load)
    app = await start(provider="ollama", model="qwen3", base_url=model_server.url)
    await enter(app, "One")
    assert app.agent.context_window == window
    await enter(app, "Two")
    assert sum("OLLAMA_CONTEXT_LENGTH=32768" in note.text for note in console.of(Note)) == warnings


async def test_model_lists_what_the_server_offers(start, model_server):
    model_server.pages = {
        "/v1/models": {"data": [{"id": "a"}, {"id": "old", "lifecycle": "retired"}, {"id": "b"}]}
    }
    assert (await enter(await start(model_server), "/model")).text.endswith("offered: a, b")


async def test_effort_lasts_through_a_change_of_model_until_it_is_reset(start, model_server):
    app = await start(model_server, effort="low")
    for line in ("One", "/effort HIGH", "/model other", "Two", "/effort default", "Three"):
        await enter(app, line)
    assert [body.get("reasoning_effort") for body in model_server.requests] == ["low", "high", None]
    assert "Did you mean high" in (await enter(app, "/effort hihg")).text


def test_a_hook_keeps_its_effort_command_and_its_own_flags(project):
    write_hook(
        project,
        "plan-it",
        {"slash_commands": [{"name": "effort", "description": "Estimate.", "command": "echo"}]},
    )
    switch_on(project, "plan-it")
    assert "--api v2" in superagent(project, "/effort", "--api", "v2").stdout
    assert "api: messages" in superagent(project, "--api", "messages", "/model").stdout


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_tests_start_with_a_loopback_address_for_a_preset(project, dead_end, provider):
    assert choose_model(Settings.of(project), provider).base_url.startswith(dead_end)
