import pytest

from superagent.model import providers, setup
from superagent.settings import Settings
from tests.support.files import write
from tests.support.model_server import error


@pytest.fixture
def settings(no_model, project):
    return Settings.of(project)


async def test_a_failed_try_is_shown_and_the_next_is_stored_privately(console, settings, model_server):
    write(settings.path, {"other": 1}).chmod(0o644)
    model_server.script(error(401, "Wrong key"))
    console.answers = ["custom", model_server.url, "bad", "m", "yes", "custom", model_server.url, "good", "m"]
    choice = await setup.set_up_model(console, settings)
    assert "Wrong key" in console.text
    assert [headers["authorization"] for headers in model_server.headers] == ["Bearer bad", "Bearer good"]
    assert providers.choose_model(settings) == choice
    assert settings.read()["other"] == 1
    assert settings.path.stat().st_mode & 0o777 == 0o600


async def test_a_providers_key_is_stored_under_its_name(console, settings, model_server, monkeypatch):
    rows = (providers.OPENAI._replace(url=model_server.url),)
    monkeypatch.setattr(providers, "PROVIDERS", rows)
    monkeypatch.setattr(setup, "PROVIDERS", rows)
    write(settings.path, {"superagent": {"baseUrl": "old"}})
    console.answers = ["openai", "key", "m"]
    await setup.set_up_model(console, settings)
    assert settings.read()["superagent"] == {"provider": "openai", "model": "m", "apiKeys": {"openai": "key"}}


@pytest.mark.parametrize("answered", range(5))
async def test_cancelling_at_any_question_stores_nothing(console, settings, model_server, answered):
    model_server.script(error(401))
    console.answers = [*["custom", model_server.url, "key", "m"][:answered], None]
    assert await setup.set_up_model(console, settings) is None
    assert not settings.path.exists()


async def test_the_model_is_used_even_where_settings_cannot_be_written(console, settings, model_server):
    write(settings.path, "{} // mine")
    console.answers = ["custom", model_server.url, "", "m"]
    assert str(await setup.set_up_model(console, settings)) == "custom/m"
    assert "this run only" in console.text
    assert settings.path.read_text() == "{} // mine"
