import pytest

from tests.support.session import enter


@pytest.mark.parametrize("name", ["model", "undo", "loop", "compact", "clear", "exit"])
async def test_help_describes_a_command_and_does_not_run_it(start, name):
    app = await start()
    before = (app.agent.choice, app.agent.conversation.id)

    outcome = await enter(app, f"/{name} --help")

    assert f"/{name}" in outcome.text
    assert (app.agent.choice, app.agent.conversation.id) == before
