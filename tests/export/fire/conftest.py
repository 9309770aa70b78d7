import asyncio
import json

import pytest

from superagent.core.errors import ConfigError
from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from tests.support.resident import host_in_this_process, run_client


@pytest.fixture(params=["cold", "host"])
async def fire(request, project):
    """One `ih fire`, for our name of the event. Each test runs cold, and again through the resident host."""

    def payload_of(agent, event, fields):
        name = next((theirs for theirs, ours in find_agent(agent).events.items() if ours == event), event)
        return {"hook_event_name": name, "session_id": "s1", "cwd": str(project.root)} | fields

    async def cold(agent, event, seconds=60, **fields):
        firing = Firing(project, find_agent(agent), json.dumps(payload_of(agent, event, fields)).encode())
        try:
            return await firing.reply(seconds)
        finally:
            await firing.close()

    async def through_host(agent, event, seconds=60, **fields):
        payload = payload_of(agent, event, fields)
        limit = str(max(1, round(seconds)))
        served = host.requests
        done = await asyncio.to_thread(run_client, project, payload, agent, SUPERAGENT_FIRE_TIMEOUT=limit)
        assert host.requests == served + 1
        if done.returncode == ConfigError.exit_code:
            raise ConfigError(done.stderr.rstrip())
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    if request.param == "cold":
        yield cold
    else:
        async with host_in_this_process(project) as host:
            yield through_host
