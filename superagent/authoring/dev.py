"""`/ih dev`: runs a hook on a test payload in its real environment."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from superagent.authoring.dependencies import package_json_table
from superagent.authoring.diagnostics import fix_for
from superagent.authoring.dry_run import DryRunSession
from superagent.authoring.listing import all_handlers
from superagent.core.console import Note, Output, Progress, activity
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject
from superagent.documents import read_json
from superagent.hooks.definitions import Action, Handler, Hook, Program, Request
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import read_event
from superagent.hooks.hub import HookHub
from superagent.system.processes import ProcessResult

PAYLOAD = "test-payload.json"


async def run_dev(session: DryRunSession, name: str, payload_file: Path | None) -> None:
    """Run the hook once and show its output. Raise SuperagentError unless it exits with 0."""
    hub = session.hub
    hook = hub.load(name)
    path = _payload_path(hub.project, hook, payload_file)
    if path:
        payload = read_json(path)
        payload_label = hub.project.display(path)
    else:
        payload = {}
        payload_label = "an empty payload"
    action, request = _choose_action(session, hook, payload, source=path or PAYLOAD)

    hub.console.show(Note(f"$ {action} < {payload_label}"))
    run = await _run_and_show(hub, hook, action, request)
    outcome = run.failure or f"exit {run.exit_code}"
    summary = f"{outcome} · {run.seconds * 1000:,.0f} ms"
    if run.exit_code != 0:
        raise SuperagentError(f"{summary}\n{fix_for(run.failure, run.stderr)}".strip())
    hub.console.show(Output(summary))


def resolve_payload_file(project: Project, path: Path) -> Path:
    """Resolve `--payload` from the folder where the user started."""
    return project.start / project.env.expanduser(path)


def _payload_path(project: Project, hook: Hook, given: Path | None) -> Path | None:
    if given:
        return resolve_payload_file(project, given)
    if hook.folder and (hook.folder / PAYLOAD).exists():
        return hook.folder / PAYLOAD
    return None


async def _run_and_show(hub: HookHub, hook: Hook, action: Action, request: Request) -> ProcessResult:
    def show_stdout(text: str) -> None:
        hub.console.show(Output(text))

    def show_stderr(text: str) -> None:
        hub.console.show(Progress(text))

    can_stream = isinstance(action, Program) and action.mode != "worker"
    if can_stream:
        request = request._replace(on_stdout=show_stdout, on_stderr=show_stderr)
    with activity(hub.console, f"hook {hook.name}"):
        run = await hub.runners.run(action, request)
    if not can_stream:
        if run.stderr:
            show_stderr(run.stderr)
        if run.stdout:
            show_stdout(run.stdout)
    return run


def _choose_action(
    session: DryRunSession, hook: Hook, payload: Any, source: Path | str
) -> tuple[Action, Request]:
    """Choose the dev command, or else the tool, handler or slash command that the payload is for."""
    is_event = isinstance(payload, dict) and isinstance(payload.get("event"), str)
    program = _dev_program(hook)
    if program:
        if is_event:
            request = Request("event", payload["event"], payload, session.host)
        else:
            request = Request("tool", hook.name, payload, session.host)
        return replace(program, mode="process"), request

    has_handlers = bool(all_handlers(hook))
    if hook.tools and not (is_event and has_handlers):
        tool = hook.tools[0]
        return tool.action, Request("tool", tool.name, payload, session.host)
    if has_handlers and isinstance(payload, dict):
        return _choose_handler(session, hook, payload, source)
    if hook.commands:
        command = hook.commands[0]
        return command.action, Request("command", command.name, [], session.host)
    raise SuperagentError(f'Hook "{hook.name}" has nothing to run. Add a "dev" command to its hook.json.')


def _choose_handler(
    session: DryRunSession, hook: Hook, payload: JsonObject, source: Path | str
) -> tuple[Action, Request]:
    """Choose the event's first handler whose name matchers fit, or else its first."""
    handlers = all_handlers(hook)
    event = handlers[0].event
    if isinstance(payload.get("event"), str):
        event = read_event(Fields(payload, source))
    on_event = [handler for handler in handlers if handler.event is event]
    if not on_event:
        raise SuperagentError(f'Hook "{hook.name}" has no handler for {event}. Change it in {source}.')

    context = session.event_context(event, payload | {"event": event.value})
    matching = [handler for handler in on_event if _matches_by_name(handler, context)]
    handler = (matching or on_event)[0]
    return handler.action, handler.dialect.request(handler, context)


def _matches_by_name(handler: Handler, context: EventContext) -> bool:
    return all(predicate.test(context) for predicate in handler.matches if predicate.by_name)


def _dev_program(hook: Hook) -> Program | None:
    """Return the `dev` script of package.json, or else the manifest's `dev` command."""
    if not hook.folder:
        return hook.dev
    script = package_json_table(hook.folder, "scripts").text("dev", "")
    if not script:
        return hook.dev

    # Do what `npm run dev` would, without its start-up time, and with the settings of the hook's programs.
    programs = [action for action in (hook.dev, *hook.actions) if isinstance(action, Program)]
    base = programs[0] if programs else Program(script, cwd=hook.folder, hook_folder=hook.folder, env={})
    inherited_path = base.env.get("PATH", "${PATH}")
    path = f"{hook.folder}/node_modules/.bin{os.pathsep}{inherited_path}"
    return replace(base, command=script, cwd=hook.folder, env={**base.env, "PATH": path})
