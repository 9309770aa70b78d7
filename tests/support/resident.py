"""Ways to reach the resident host as an agent does."""

import asyncio
import json
import os
import subprocess
from contextlib import asynccontextmanager

from superagent.export.entries import through_host
from superagent.export.resident.control import host_status
from superagent.export.resident.places import LOCK, host_folder
from superagent.export.resident.server import ResidentHost
from superagent.export.resident.starting import start_host
from superagent.ui.sanitize import strip_controls
from tests.support.program import PROGRAM


def cold_command(project, agent="claude", program=PROGRAM):
    return [program, "--cwd", str(project.root), "ih", "fire", "--agent", agent]


def running_host(project):
    """Start the real host process, and return its status. The `home` fixture stops it."""
    start_host(project.settings_folder, os.environ)
    return host_status(project.settings_folder)


@asynccontextmanager
async def host_in_this_process(project):
    """The real host, without the time that a new Python takes to start."""
    folder = host_folder(project.settings_folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / LOCK, os.O_CREAT | os.O_WRONLY)
    host = ResidentHost(project.settings_folder, lock, printable=strip_controls)
    running = asyncio.create_task(host.run())
    try:
        yield host
    finally:
        host.abort()
        await running


def run_client(project, payload, agent="claude", program=PROGRAM, **variables):
    """Run the shell client. With `false` as the program that answers cold, any answer is the host's."""
    return subprocess.run(
        through_host(cold_command(project, agent, program)),
        input=payload if isinstance(payload, str) else json.dumps(payload),
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
