import pytest

from superagent.model.client import Model, RetryPolicy
from superagent.model.providers import APIS, ModelChoice


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def waits(monkeypatch):
    """The waits before retries, which take no time."""
    waited = []

    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr("superagent.model.client.RetryPolicy", lambda: RetryPolicy(attempts=3, sleep=sleep))
    return waited


@pytest.fixture
async def connect(model_server, console, project, waits):
    """Makes a client for the scripted server, from the fields of a ModelChoice."""
    models = []

    def connect(api, **fields):
        fields = {"provider": "openai", "name": "scripted", "base_url": model_server.url, "api": api} | fields
        models.append(Model(ModelChoice(**fields), console, project.env))
        return models[-1]

    yield connect
    for model in models:
        await model.close()
