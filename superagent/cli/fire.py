"""`superagent ih fire`: the payload comes on stdin, and the reply goes to stdout."""

import json
import os
import signal
import sys
from typing import TextIO

from superagent.cli.running import run_async
from superagent.cli.streams import point_nowhere, take_stdout
from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from superagent.export.agents.registry import find_agent
from superagent.export.entries import FIRE_SECONDS
from superagent.export.fire.firing import Firing
from superagent.hooks.flags import NO_FLAGS, HookFlags

LIMIT_VARIABLE = "SUPERAGENT_FIRE_TIMEOUT"
GRACE_SECONDS = 3
MAX_PAYLOAD_BYTES = 32 << 20


def run_fire(folder: str | None, name: str, flags: HookFlags = NO_FLAGS) -> None:
    agent, seconds = find_agent(name), _time_limit()
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"fire reads a payload of {agent.title} on stdin. Pipe one in.")
    # The agent lets a call through when its hook hangs. This ends a process that is stuck outside the loop.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds + GRACE_SECONDS)
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ConfigError(f"The payload is over the limit of {MAX_PAYLOAD_BYTES >> 20} MiB. Do it in parts.")
    if sys.stdout is None:
        raise ConfigError("fire prints its reply on stdout, which is closed. Leave it open.")
    point_nowhere(0)
    with take_stdout() as out:
        firing = Firing(find_project(folder), agent, data, flags)
        run_async(_answer(firing, seconds, out))
    firing.deferred.run_deferred_detached()


def _time_limit() -> int:
    given = os.environ.get(LIMIT_VARIABLE) or str(FIRE_SECONDS)
    if not given.isdecimal() or not 0 < int(given) <= FIRE_SECONDS:
        raise ConfigError(f'{LIMIT_VARIABLE} is "{given}". Set it to seconds from 1 to {FIRE_SECONDS}.')
    return int(given)


async def _answer(firing: Firing, seconds: int, out: TextIO) -> None:
    try:
        print(json.dumps(await firing.reply(seconds)), file=out, flush=True)
    finally:
        await firing.close()
