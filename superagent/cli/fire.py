"""`superagent ih fire`: the payload comes on stdin, and the reply goes to stdout."""

import json
import os
import signal
import sys
from contextlib import suppress
from typing import TextIO

from superagent.cli.running import run_async
from superagent.cli.streams import redirect_to_null, take_stdout
from superagent.core.errors import ConfigError
from superagent.core.project import Project, find_project
from superagent.export.agents.registry import find_agent
from superagent.export.fire.firing import Firing
from superagent.export.fire.limits import GRACE_SECONDS, MAX_PAYLOAD_BYTES, refuse_large_payload, time_limit
from superagent.export.resident.places import START_VARIABLE
from superagent.hooks.flags import NO_FLAGS, HookFlags


def run_fire(folder: str | None, agent_name: str, flags: HookFlags = NO_FLAGS) -> None:
    """Answer the payload on stdin. `folder` is the value of `--cwd`."""
    agent = find_agent(agent_name)
    seconds = time_limit(os.environ)
    client_found_no_host = os.environ.pop(START_VARIABLE, "")
    if sys.stdin is None or sys.stdin.isatty():
        raise ConfigError(f"fire reads a payload of {agent.title} on stdin. Pipe one in.")
    _start_watchdog(seconds + GRACE_SECONDS)
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    refuse_large_payload(data)
    if sys.stdout is None:
        raise ConfigError("fire prints its reply on stdout, which is closed. Leave it open.")
    redirect_to_null(sys.stdin.fileno())
    project = find_project(folder)
    if client_found_no_host:
        _start_host(project)
    with take_stdout() as stdout:
        firing = Firing(project, agent, data, flags)
        run_async(_print_reply(firing, seconds, stdout))


def _start_host(project: Project) -> None:
    from superagent.export.resident.starting import start_host

    with suppress(OSError):  # Without a host, every event is answered cold like this one.
        start_host(project.settings_folder, project.env)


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
