"""Runs a hook on a test payload in its real environment, once or after every edit."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from superagent.authoring.dependencies import package_table
from superagent.authoring.diagnostics import fix_for
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.generated import own_files
from superagent.authoring.listing import all_handlers
from superagent.core.console import Note, Output, Progress, activity
from superagent.core.errors import ConfigError, SuperagentError
from superagent.documents import read_json
from superagent.hooks.definitions import Action, Hook, Program, Request
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import read_event
from superagent.system.storage import Stamp, stamp

PAYLOAD = "test-payload.json"
POLL_SECONDS = 0.2
SOURCE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".awk", ".go", ".rs", ".rb", ".toml")


async def run_dev(bench: DryRunSession, name: str, payload_file: Path | None) -> None:
    project, console = bench.hub.project, bench.hub.console
    hook = bench.hub.load(name)
    path = _payload_path(bench, hook, payload_file)
    action, request = _choose(bench, hook, read_json(path) if path else {}, path or PAYLOAD)
    request = request._replace(
        on_stdout=lambda line: console.show(Output(line)), on_stderr=lambda line: console.show(Progress(line))
    )
    console.show(Note(f"$ {action} < {project.display(path) if path else 'an empty payload'}"))
    streams = isinstance(action, Program) and action.mode != "worker"
    with activity(console, f"hook {hook.name}"):
        run = await bench.hub.runners.run(
            action, request if streams else request._replace(on_stdout=None, on_stderr=None)
        )
    for notice in () if streams else (Progress(run.stderr), Output(run.stdout)):
        if notice.text:
            console.show(notice)
    ending = f"{run.failure or f'exit {run.exit_code}'} · {run.seconds * 1000:,.0f} ms"
    if run.exit_code != 0:
        raise SuperagentError(f"{ending}\n{fix_for(run.failure, run.stderr)}".strip())
    console.show(Output(ending))


def _payload_path(bench: DryRunSession, hook: Hook, given: Path | None) -> Path | None:
    if given:
        return bench.hub.project.start / given.expanduser()
    return hook.folder / PAYLOAD if hook.folder and (hook.folder / PAYLOAD).exists() else None


def _choose(bench: DryRunSession, hook: Hook, payload: Any, source: Path | str) -> tuple[Action, Request]:
    """The dev command. Without one, the handler or the tool that the payload is for."""
    event = payload.get("event") if isinstance(payload, dict) else None
    is_event = isinstance(event, str)
    plain = Request(
        "event" if is_event else "tool", str(event) if is_event else hook.name, payload, bench.host
    )
    if program := _dev_program(hook):
        return replace(program, mode="process"), plain
    every = all_handlers(hook)
    if hook.tools and not (is_event and every):
        return hook.tools[0].action, plain._replace(kind="tool", name=hook.tools[0].name)
    if every and isinstance(payload, dict):
        wanted = read_event(Fields(payload, source)) if is_event else every[0].event
        occurrence = bench.occurrence(wanted, payload | {"event": wanted.value})
        if not (handlers := [each for each in every if each.event is wanted]):
            raise SuperagentError(f'Hook "{hook.name}" has no handler for {wanted}. Change it in {source}.')
        handler = max(
            handlers, key=lambda it: all(each.test(occurrence) for each in it.matches if each.by_name)
        )
        return handler.action, handler.dialect.request(handler, occurrence)
    if hook.commands:
        return hook.commands[0].action, Request("command", hook.commands[0].name, [], bench.host)
    raise SuperagentError(f'Hook "{hook.name}" has nothing to run. Add a "dev" command to its hook.json.')


def _dev_program(hook: Hook) -> Program | None:
    if not hook.folder or not (script := package_table(hook.folder, "scripts").text("dev", "")):
        return hook.dev
    # What `npm run dev` would do, without its start-up time.
    programs = (action for action in (hook.dev, *hook.actions) if isinstance(action, Program))
    base = next(programs, Program(script, hook.folder, hook.folder, {}))
    path = f"{hook.folder}/node_modules/.bin{os.pathsep}{base.env.get('PATH', '${PATH}')}"
    return replace(base, command=script, cwd=hook.folder, env={**base.env, "PATH": path})


async def watch_dev(bench: DryRunSession, name: str, payload_file: Path | None) -> None:
    """Goes on until it is cancelled."""
    console, source = bench.hub.console, bench.hub.find(name)
    while True:
        inputs = [source.path / PAYLOAD if source.path.is_dir() else source.path]
        if payload_file:
            inputs.append(bench.hub.project.start / payload_file.expanduser())
        with suppress(ConfigError):
            hook = bench.hub.load(name)
            inputs += [*hook.configs, *hook.scripts]
        before = _stamps(source.path, inputs)
        try:
            await run_dev(bench, name, payload_file)
        except SuperagentError as error:
            console.show(Note(str(error), "error"))
        # An edit made during the run counts, but not a log or a cache that the run wrote.
        edited = {
            path: old for path, old in before.items() if path in inputs or path.suffix in SOURCE_SUFFIXES
        }
        known = _stamps(source.path, inputs) | edited
        console.show(Note("Waiting for a change. Ctrl+C ends it."))
        while (current := _stamps(source.path, inputs)) == known:
            await asyncio.sleep(POLL_SECONDS)
        while current != known:  # An editor may save in several steps.
            await asyncio.sleep(POLL_SECONDS / 2)
            known, current = current, _stamps(source.path, inputs)
        console.show(Note(f"── {time.strftime('%H:%M:%S')}"))


def _stamps(folder: Path, inputs: list[Path]) -> dict[Path, Stamp]:
    return {path: found for path in (*inputs, *_files(folder)) if (found := stamp(path))}


def _files(folder: Path) -> Iterator[Path]:
    for path in own_files(folder):
        is_hidden = any(part[0] == "." for part in path.relative_to(folder).parts)
        if not is_hidden and not path.name.endswith(("~", ".log")):
            yield path
