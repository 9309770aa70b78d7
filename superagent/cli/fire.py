"""`superagent ih fire`: the payload comes on stdin, and the reply goes to stdout."""

import json
import os
import signal
import sys
from typing import TextIO

from superagent.cli.running import run_async
from superagent.cli.streams import redirect_to_null, take_stdout
from superagent.core.errors import ConfigError
from superagent.core.project import find_project
from superagent.export.agents.adapter import FIRE_SECONDS
from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from superagent.hooks.flags import NO_FLAGS, HookFlags

LIMIT_VARIABLE = "SUPERAGENT_FIRE_TIMEOUT"
GRACE_SECONDS = 3
MAX_PAYLOAD_BYTES = 32 << 20


def run_fire(folder: str | None, agent_name: str, flags: HookFlags = NO_FLAGS) -> None:
    """Answer the payload on stdin. `folder` is the value of `--cwd`."""
    agent = find_agent(agent_name)
    seconds = _time_limit()
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"fire reads a payload of {agent.title} on stdin. Pipe one in.")
    _start_watchdog(seconds + GRACE_SECONDS)
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ConfigError(f"The payload is over the limit of {MAX_PAYLOAD_BYTES >> 20} MiB. Do it in parts.")
    if sys.stdout is None:
        raise ConfigError("fire prints its reply on stdout, which is closed. Leave it open.")
    redirect_to_null(sys.stdin.fileno())
    with take_stdout() as stdout:
        firing = Firing(find_project(folder), agent, data, flags)
        run_async(_print_reply(firing, seconds, stdout))


def _time_limit() -> int:
    given = os.environ.get(LIMIT_VARIABLE) or str(FIRE_SECONDS)
    if not given.isdecimal() or not 0 < int(given) <= FIRE_SECONDS:
        raise ConfigError(f'{LIMIT_VARIABLE} is "{given}". Set it to seconds from 1 to {FIRE_SECONDS}.')
    return int(given)


def _start_watchdog(seconds: int) -> None:
    """End this process even if it is stuck outside the loop. An agent lets a call pass when a hook hangs."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)


async def _print_reply(firing: Firing, seconds: int, stdout: TextIO) -> None:
    try:
        reply = await firing.reply(seconds)
        print(json.dumps(reply), file=stdout, flush=True)
    finally:
        await firing.close()
    await firing.start_async_handlers()
