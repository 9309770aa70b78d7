import pytest

from superagent.core.environment import Environment
from superagent.core.errors import ConfigError
from superagent.model.providers import PROVIDERS, choose_model, switch_model
from superagent.settings import Settings
from tests.support.files import write

URL, OTHER_URL = "http://one.invalid/v1", "http://two.invalid/v1"
ADDRESS = {provider.name: provider.url for provider in PROVIDERS}


@pytest.fixture
def given(home, monkeypatch):
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"):  # Choosing sends nothing.
        monkeypatch.delenv(name)

    def arrange(**values):
        for name in filter(str.isupper, list(values)):
            monkeypatch.setenv(name, values.pop(name))
        write(home / "model-config.json", {"superagent": values})
        return Settings(home, Environment.of_process())

    return arrange


def facts(choice):
    return str(choice), choice.base_url, choice.api_key


def test_with_nothing_set_up_there_is_no_model(given):
    assert choose_model(given()) is None
    assert choose_model(given(), model="some-model") is None


@pytest.mark.parametrize("provider", [row for row in PROVIDERS if row.key_variable], ids=lambda row: row.name)
def test_a_key_alone_chooses_its_provider(given, provider):
    choice = choose_model(given(**{provider.key_variable: " secret\n"}))
    assert facts(choice) == (f"{provider.name}/{provider.model}", provider.url, "secret")
    assert "secret" not in repr(choice)


def test_flag_beats_environment_beats_settings(given):
    stored = {"provider": "deepseek", "model": "stored", "apiKeys": {"deepseek": "stored-key"}}
    settings = given(**stored, OPENAI_API_KEY="unrelated")
    assert facts(choose_model(settings)) == ("deepseek/stored", ADDRESS["deepseek"], "stored-key")
    settings = given(**stored, SUPERAGENT_MODEL="env", DEEPSEEK_API_KEY="env-key")
    assert facts(choose_model(settings)) == ("deepseek/env", ADDRESS["deepseek"], "env-key")
    assert str(choose_model(settings, model="flag")) == "deepseek/flag"


def test_another_providers_stored_model_and_window_are_not_used(given):
    settings = given(provider="ollama", model="small", contextWindow=4096)
    assert choose_model(settings).context_window == 4096
    choice = choose_model(settings, "anthropic")
    assert choice.name.startswith("claude")
    assert (choice.api_key, choice.context_window) == ("", 200_000)


def test_a_models_family_picks_among_several_keys(given):
    settings = given(OPENAI_API_KEY="o", ANTHROPIC_API_KEY="a")
    assert choose_model(settings, model="claude-x").api_key == "a"


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_stored_keys_do_not_follow_a_new_address(given, provider):
    settings = given(provider=provider, apiKeys={provider: "k", OTHER_URL: "k"}, ANTHROPIC_API_KEY="a")
    assert choose_model(settings, base_url=URL).api_key == ""
    assert choose_model(given(provider=provider, apiKeys={provider: "k"}, OPENAI_BASE_URL=URL)).api_key == ""


def test_the_openai_key_follows_a_base_url_unless_another_provider_is_named(given):
    settings = given(OPENAI_API_KEY="o", OPENAI_BASE_URL=URL + "/", SUPERAGENT_MODEL="m")
    assert facts(choose_model(settings)) == ("openai/m", URL, "o")
    assert facts(choose_model(settings, base_url=OTHER_URL)) == ("openai/m", OTHER_URL, "o")
    assert facts(choose_model(settings, "deepseek", "m", OTHER_URL)) == ("deepseek/m", OTHER_URL, "")
    assert facts(choose_model(settings, "ollama", "m")) == ("ollama/m", ADDRESS["ollama"], "")


def test_a_key_goes_to_an_address_named_with_its_provider_but_never_to_another_provider(given):
    settings = given(ANTHROPIC_API_KEY="a")
    assert choose_model(settings, "anthropic", base_url=URL).api_key == "a"
    assert choose_model(settings, "anthropic", base_url=ADDRESS["deepseek"]).api_key == ""


def test_a_stored_address_gets_only_its_own_key(given):
    assert choose_model(given(baseUrl=URL, apiKeys={"openai": "k"}, OPENAI_API_KEY="o")).api_key == ""
    assert facts(choose_model(given(baseUrl=URL, model="m", apiKeys={URL: "k"}))) == ("custom/m", URL, "k")


def test_a_name_with_a_slash_stays_whole_on_a_gateway(given):
    settings = given(OPENAI_API_KEY="o")
    assert choose_model(settings, model="openai/oss", base_url=URL).name == "openai/oss"
    assert choose_model(settings, "openrouter", "openai/oss").name == "openai/oss"
    choice = choose_model(given(OPENAI_BASE_URL=URL), model="openai/oss")
    assert (choice.name, choice.base_url) == ("openai/oss", URL)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vendor/x", ("openrouter/vendor/x", ADDRESS["openrouter"], "r")),
        ("anthropic/x", ("openrouter/anthropic/x", ADDRESS["openrouter"], "r")),
        ("openrouter/auto", ("openrouter/openrouter/auto", ADDRESS["openrouter"], "r")),
        ("openrouter/deepseek/x", ("openrouter/deepseek/x", ADDRESS["openrouter"], "r")),
        ("deepseek/x", ("deepseek/x", ADDRESS["deepseek"], "d")),
        ("ollama/x:7b", ("ollama/x:7b", ADDRESS["ollama"], "")),
    ],
)
def test_switching_takes_a_name_or_a_provider_and_a_name(given, text, expected):
    settings = given(provider="openrouter", OPENROUTER_API_KEY="r", DEEPSEEK_API_KEY="d")
    assert facts(switch_model(settings, choose_model(settings), text)) == expected


def test_mistakes_name_their_fix(given):
    with pytest.raises(ConfigError, match="Did you mean anthropic"):
        choose_model(given(), "antropic")
    with pytest.raises(ConfigError, match="PROVIDER/x"):
        switch_model(given(), None, "x")
    with pytest.raises(ConfigError, match=r"apiKeys\.openai"):
        choose_model(given(apiKeys={"openai": 5}))


def test_openais_key_goes_to_another_provider_only_with_its_own_address_variable(given):
    assert choose_model(given(OPENAI_API_KEY="o"), None, "m", ADDRESS["deepseek"]).api_key == ""
    assert choose_model(given(OPENAI_BASE_URL=ADDRESS["deepseek"]), None, "m").api_key == "o"
