"""Sends payloads as other agents do, to `ih fire` in the test's own process."""

import json
from dataclasses import replace

from superagent.core.environment import Environment
from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from tests.support.files import git
from tests.support.session import handler, says

DENY = handler("pre_tool", says({"decision": "deny", "reason": "not today"}))


async def send(project, agent, variables=None, **fields):
    """Return the reply as text. The payload is a shell call, unless `fields` say otherwise."""
    agent = find_agent(agent)
    payload = {
        "hook_event_name": agent.gate_event,
        "session_id": "s1",
        "cwd": str(project.root),
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
    }
    project = replace(project, env=Environment({**project.env, **(variables or {})}))
    firing = Firing(project, agent, json.dumps(payload | fields).encode())
    try:
        return json.dumps(await firing.reply(60))
    finally:
        await firing.close()


def add_worktree(project, path):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
    git(project.root, *identity, "commit", "-q", "--allow-empty", "-m", "Start")
    git(project.root, "worktree", "add", "-q", "--detach", str(path))
    return path
