"""Runs a hook once on a test payload, in its real environment."""

import os
from dataclasses import replace
from pathlib import Path

from superagent.console import Note, Output, Progress, activity
from superagent.documents import read_json, read_json_object
from superagent.errors import SuperagentError
from superagent.hooks.fields import Fields
from superagent.hooks.hub import HookHub
from superagent.hooks.records import Hook, Program, Request
from superagent.hooks.runners.process import run_cold
from superagent.host import Host

PAYLOAD = "test-payload.json"


async def run_dev(hub: HookHub, host: Host, name: str, payload_file: Path | None) -> None:
    project, console = hub.catalog.project, hub.console
    hook = hub.catalog.load(name)
    program = _dev_program(hook)
    path = project.start / payload_file.expanduser() if payload_file else program.hook_folder / PAYLOAD
    payload = read_json(path) if payload_file or path.exists() else {}
    event = payload.get("event") if isinstance(payload, dict) else None
    request = Request(
        "event" if isinstance(event, str) else "tool",
        event if isinstance(event, str) else hook.name,
        payload,
        host,
        on_stdout=lambda line: console.show(Output(line)),
        on_stderr=lambda line: console.show(Progress(line)),
    )
    console.show(Note(f"$ {program} < {project.display(path) if path.exists() else '{}'}"))
    with activity(console, f"hook {hook.name}"):
        run = await run_cold(program, request, project)
    ending = f"{run.failure or f'exit {run.exit_code}'} · {run.seconds * 1000:,.0f} ms"
    if run.exit_code != 0:
        raise SuperagentError(ending)
    console.show(Output(ending))


def _dev_program(hook: Hook) -> Program:
    programs = [action for action in (hook.dev, *hook.actions) if isinstance(action, Program)]
    if hook.folder and (script := _dev_script(hook.folder / "package.json")):
        # What `npm run dev` would do, without its start-up time.
        base = programs[0] if programs else Program(script, hook.folder, hook.folder, {})
        path = f"{hook.folder}/node_modules/.bin{os.pathsep}{base.env.get('PATH', '${PATH}')}"
        return replace(base, command=script, cwd=hook.folder, env={**base.env, "PATH": path})
    if not programs:
        raise SuperagentError(f'Hook "{hook.name}" has nothing to run. Add a "dev" command to its hook.json.')
    return programs[0]


def _dev_script(package: Path) -> str:
    return (
        Fields(read_json_object(package), package).child("scripts").text("dev", "")
        if package.exists()
        else ""
    )
