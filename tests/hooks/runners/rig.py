"""Runs one program cold or from a standby, and knows which it was."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from superagent.core.project import Project
from superagent.hooks.definitions import Program, Request
from superagent.hooks.runners import Runners
from superagent.hooks.runners.process import run_cold
from tests.support.files import until, write

HOST = SimpleNamespace(session_id="session")
PYTHON = str(Path(sys.executable).resolve())  # Outside any virtual environment.
EVENT = Request("event", "pre_tool", {"toolName": "bash"}, HOST, is_gate=True)


async def waiting_standby(runners, program, host=HOST):
    runners.prepare([program], host)
    return await until(lambda: (found := runners.pool.standbys.get(program)) and found.is_ready and found)


def start_worker_line(folder, body):
    """A Python worker that runs `body` for each `request`, and can `answer(**fields)`."""
    source = (
        "import json, os, sys, time\n"
        "def answer(**fields): print(json.dumps({'id': request['id'], 'exit': 0} | fields), flush=True)\n"
        "for line in sys.stdin:\n"
        "    request = json.loads(line)\n"
    )
    write(folder / "main.py", source + "".join(f"    {line}\n" for line in body.strip().splitlines()))
    return f"{PYTHON} -S main.py"


@dataclass
class Rig:
    project: Project
    folder: Path
    runners: Runners

    def program(self, command, files=None, env=None, **more):
        for name, content in (files or {}).items():
            write(self.folder / name, content)
        return Program(command, self.folder, self.folder, env or {}, **{"timeout": 60} | more)

    async def cold(self, program, request=EVENT):
        return await run_cold(program, request, self.project, self.runners.launcher)

    async def ready(self, program):
        return await waiting_standby(self.runners, program)

    async def run(self, program, request=EVENT):
        return await self.runners.run(program, request)

    async def warm(self, program, request=EVENT):
        """Fails unless a standby served the call: the pool gives None where it would start cold."""
        await self.ready(program)
        done = await self.runners.pool.run(program, request)
        assert done is not None
        return done

    async def same_both_ways(self, program, request=EVENT):
        cold, warm = await self.cold(program, request), await self.warm(program, request)
        assert seen(warm) == seen(cold)
        return cold


def seen(done):
    return done.exit_code, done.failure, done.stdout, done.stderr


def printed(done):
    assert done.exit_code == 0, done
    return json.loads(done.stdout)
