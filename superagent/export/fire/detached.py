"""The helper process that runs the `async` handlers of one `ih fire`. Its job comes on stdin.

It loads the hooks itself, so a hook that has changed in the meantime does not run.
"""

import asyncio
import json
import sys
from dataclasses import replace
from pathlib import Path

from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.export.fire.deferring import JOB_VERSION
from superagent.export.fire.firing import NoteCollector
from superagent.export.hook_filter import ExportFilter
from superagent.export.outside import ExternalHost
from superagent.hooks.definitions import Handler
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.flags import HookFlags
from superagent.hooks.hub import HookHub
from superagent.runtime import Runtime
from superagent.system.crash_log import report_crash
from superagent.system.storage import check_version


def main() -> None:
    job = json.load(sys.stdin.buffer)
    check_version(job, JOB_VERSION, "stdin")
    project = Project(
        root=Path(job["root"]),
        start=Path(job["start"]),
        settings_folder=Path(job["settings_folder"]),
        env=Environment(job["env"]),
    )
    if job.get("session_root"):
        project = replace(project, session_root=Path(job["session_root"]))
    try:
        asyncio.run(_run_job(project, job))
    except SuperagentError as error:  # The next `ih fire` meets the same problem, and tells the user.
        sys.exit(error.exit_code)
    except Exception as error:
        report_crash(error, project, NoteCollector())
        sys.exit(1)


async def _run_job(project: Project, job: JsonObject) -> None:
    hook_filter = ExportFilter(project, job["agent"])
    runtime = Runtime(project, NoteCollector(), HookFlags(**job["flags"]), hook_filter=hook_filter)
    try:
        runtime.refresh(user_present=False)
        await asyncio.gather(*(_run_handler(runtime.hooks, run) for run in job["runs"]))
    finally:
        await runtime.close()


async def _run_handler(hub: HookHub, run: JsonObject) -> None:
    handler = _find_handler(hub, run)
    if handler is None:
        return
    context = EventContext(
        event=Event(run["event"]),
        fields=run["fields"],
        project=replace(hub.project, start=Path(run["start"])),
        host=ExternalHost(hub.system_one, **run["host"]),
        names=tuple(run["names"]),
        call_id=run["call_id"],
    )
    await hub.run_handler(handler, context)


def _find_handler(hub: HookHub, run: JsonObject) -> Handler | None:
    """Return the handler that was deferred, unless it is gone or its hook may not run any more."""
    if hub.changed({run["hook"]}):
        return None
    handlers = hub.active[run["hook"]].handlers
    if run["position"] >= len(handlers):
        return None
    handler: Handler = handlers[run["position"]]
    if handler.is_async and handler.name == run["handler"] and handler.event == run["event"]:
        return handler
    return None


if __name__ == "__main__":
    main()
