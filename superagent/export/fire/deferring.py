"""Hands `async` handlers to a detached process, since the other agent waits for `ih fire` to end."""

import asyncio
import json
import subprocess
import sys
from threading import Thread

from superagent.core.text import JsonObject
from superagent.hooks.definitions import Handler
from superagent.hooks.events import EventContext
from superagent.hooks.hub import HookHub

JOB_VERSION = 1
_HELPER_MODULE = "superagent.export.fire.detached"


class DeferredHandlers:
    """Collects the `async` handlers that the hub would have started."""

    def __init__(self, hub: HookHub, agent_name: str) -> None:
        self._hub = hub
        self._agent_name = agent_name
        self._runs: list[JsonObject] = []
        hub.defer_async_handlers(self._defer)

    async def start(self) -> None:
        """Start the helper process, if there is work for it. It outlives this process."""
        if not self._runs:
            return
        project = self._hub.project
        job = {
            "version": JOB_VERSION,
            "root": str(project.root),
            "start": str(project.start),
            "session_root": str(project.session_root or ""),
            "settings_folder": str(project.settings_folder),
            "env": project.env.copy(),
            "agent": self._agent_name,
            "flags": self._hub.flags._asdict(),
            "runs": self._runs,
        }
        self._runs = []
        # A job that does not fit in the pipe blocks until the helper reads it.
        await asyncio.to_thread(self._start_helper, json.dumps(job).encode())

    def _defer(self, handler: Handler, context: EventContext) -> None:
        host = context.host
        run = {
            "hook": handler.hook,
            "handler": handler.name,
            "position": self._hub.active[handler.hook].handlers.index(handler),  # Names may repeat.
            "event": context.event.value,
            "fields": context.fields,
            "names": context.names,
            "call_id": context.call_id,
            "start": str(context.project.start),
            "host": {
                "session_id": host.session_id,
                "permission_mode": host.permission_mode,
                "model_name": host.model_name,
                "subagent": host.subagent,
            },
        }
        self._runs.append(run)

    def _start_helper(self, job: bytes) -> None:
        project = self._hub.project
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", _HELPER_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=project.start,
            env=project.env.copy(),
            start_new_session=True,  # An agent may end our process group once we exit.
        )
        # If this process lives on, it must not collect zombies.
        Thread(target=helper.wait, daemon=True).start()
        assert helper.stdin
        with helper.stdin:
            helper.stdin.write(job)
