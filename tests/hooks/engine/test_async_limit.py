import pytest

from superagent.hooks.engine import engine
from superagent.hooks.event_table import Event
from superagent.system import background
from tests.support.files import until
from tests.support.session import active_hook, handler


@pytest.fixture
async def crowded(project, start, monkeypatch):
    """Six events for a handler that waits for a file, with room for two to run and three to wait."""
    monkeypatch.setattr(engine, "MAX_RUNNING_ASYNC", 2)
    monkeypatch.setattr(engine, "MAX_WAITING_ASYNC", 3)
    line = "touch started.$$; until [ -e go ]; do sleep 0.05; done"
    folder = active_hook(project, "slow", handler("notification", line, **{"async": True}))
    app = await start()
    for _ in range(6):
        await app.agent.fire(Event.NOTIFICATION, {"message": ""})
    await until(lambda: len(list(folder.glob("started.*"))) >= 2)
    return app, folder


def exits(app):
    return [entry["exit"] for entry in app.agent.hooks.journal.entries()]


async def test_handlers_over_the_limit_wait_and_a_dropped_one_is_reported(crowded, console):
    app, folder = crowded
    assert len(list(folder.glob("started.*"))) == 2
    assert console.text.count("More wait their turn") == 1
    assert console.text.count("it was dropped") == 1
    (folder / "go").touch()
    await until(lambda: exits(app) == [None, 0, 0, 0, 0, 0])


async def test_those_that_still_wait_at_exit_are_counted_and_journalled(crowded, console, monkeypatch):
    app, _ = crowded
    monkeypatch.setattr(background, "GRACE_SECONDS", 0)
    await app.agent.hooks.close()
    assert "Ended 5 async handlers at exit." in console.text
    assert exits(app) == [None] * 6
