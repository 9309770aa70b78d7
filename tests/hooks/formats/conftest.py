import pytest

from tests.support.model_server import call
from tests.support.session import enter


@pytest.fixture
def turn(start, model_server):
    """Plays one scripted turn, with no questions unless asked for, and gives the App."""

    async def turn(*steps, prompt="Go.", **config):
        model_server.script(*steps)
        app = await start(model_server, **{"permission_mode": "bypass"} | config)
        await enter(app, prompt)
        return app

    return turn


@pytest.fixture
def touch(turn, project):
    """Has the model run a harmless command, and says whether it ran."""

    async def touch(**config):
        await turn(call("bash", command="touch ran"), **config)
        return (project.root / "ran").exists()

    return touch
