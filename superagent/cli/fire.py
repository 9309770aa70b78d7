"""`superagent ih fire`: the payload comes on stdin, and the reply goes to stdout."""

import json
import sys

from superagent.authoring.export.agents import find_agent
from superagent.cli.options import Options
from superagent.cli.running import run_async
from superagent.errors import ConfigError
from superagent.serve.fire.firing import Firing


def run_fire(options: Options, name: str) -> None:
    agent = find_agent(name)
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"fire reads a payload of {agent.title} on stdin. Pipe one in.")
    firing = Firing(options.project(), agent, sys.stdin.buffer.read(), no_hooks=options.no_hooks)
    run_async(_answer(firing))
    firing.engine.run_deferred_detached()


async def _answer(firing: Firing) -> None:
    try:
        print(json.dumps(await firing.reply()), flush=True)
    finally:
        await firing.engine.close()
