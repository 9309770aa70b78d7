import json

import pytest

from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing


@pytest.fixture
def fire(project):
    """One `ih fire`, for our name of the event. Each call loads the hooks afresh, as a new process would."""

    async def fire(agent, event, seconds=60, **fields):
        name = next((theirs for theirs, ours in find_agent(agent).events.items() if ours == event), event)
        payload = {"hook_event_name": name, "session_id": "s1", "cwd": str(project.root)} | fields
        firing = Firing(project, find_agent(agent), json.dumps(payload).encode())
        try:
            return await firing.reply(seconds)
        finally:
            await firing.close()

    return fire
