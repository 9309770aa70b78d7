"""`/ih dev`: runs a hook on a test payload in its real environment."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from superagent.authoring.dev_verdict import run_summary, show_verdict
from superagent.authoring.diagnostics import fix_for
from superagent.authoring.dry_run import NO_DECISION, DryRunSession
from superagent.authoring.listing import all_handlers
from superagent.authoring.packages.declared import package_json_table
from superagent.authoring.payloads import without_common_fields, without_derived_fields
from superagent.authoring.sandboxing import sandbox_hint
from superagent.core.console import Note, Output, Progress, activity
from superagent.core.errors import ConfigError, SuperagentError
from superagent.core.project import Project
from superagent.documents import as_object, parse_json, read_json
from superagent.hooks.definitions import Action, Hook, Program, Request
from superagent.hooks.event_table import Event
from superagent.hooks.fields import Fields
from superagent.hooks.formats.native import read_event
from superagent.hooks.hub import HookHub
from superagent.hooks.replies import DENY_EXIT_CODE
from superagent.system.processes import ProcessResult

PAYLOAD = "test-payload.json"


class DevOptions(NamedTuple):
    inline_payload: str | None = None
    payload_file: Path | None = None
    event: str | None = None  # Skip the dev script, and give this event to the handlers.


class _Payload(NamedTuple):
    value: Any
    label: str  # How the screen names it.
    source: Path | str  # How an error names it.


_NO_PAYLOAD = _Payload({}, "an empty payload", PAYLOAD)


async def run_dev(session: DryRunSession, name: str, options: DevOptions) -> None:
    """Run the hook once, and show its output and an event's verdict. Raise SuperagentError if it fails."""
    hook = session.hub.load(name)
    payload = _read_payload(session.hub.project, hook, options)
    if options.event:
        await _run_named_event(session, hook, payload, options)
        return

    script = _dev_program(hook)
    handlers = all_handlers(hook)
    event = _event_in(payload) if handlers else None
    if event and script:
        await _run_script_and_event(session, hook, script, event, payload)
    elif event:
        await _run_event(session, hook, event, payload)
    elif script:
        await _run_action(
            session, hook, script, Request("tool", hook.name, payload.value, session.host), payload
        )
    elif hook.tools:
        tool = hook.tools[0]
        await _run_action(
            session, hook, tool.action, Request("tool", tool.name, payload.value, session.host), payload
        )
    elif handlers:
        await _run_event(session, hook, handlers[0].event, payload)
    elif hook.commands:
        command = hook.commands[0]
        await _run_action(
            session, hook, command.action, Request("command", command.name, [], session.host), payload
        )
    else:
        raise SuperagentError(f'Hook "{hook.name}" has nothing to run. Add a "dev" command to its hook.json.')


def resolve_payload_file(project: Project, path: Path) -> Path:
    """Resolve `--payload` from the folder where the user started."""
    return project.start / project.env.expanduser(path)


def _read_payload(project: Project, hook: Hook, options: DevOptions) -> _Payload:
    if options.inline_payload is not None:
        if options.payload_file:
            raise ConfigError("Give the payload once: as JSON, or with --payload.")
        return _Payload(parse_json(options.inline_payload, "the payload"), "the payload", "the payload")
    if options.payload_file:
        path = resolve_payload_file(project, options.payload_file)
    elif hook.folder and (hook.folder / PAYLOAD).exists():
        path = hook.folder / PAYLOAD
    else:
        return _NO_PAYLOAD
    return _Payload(read_json(path), project.display(path), path)


def _event_in(payload: _Payload) -> Event | None:
    if isinstance(payload.value, dict) and isinstance(payload.value.get("event"), str):
        return read_event(Fields(payload.value, payload.source))
    return None


async def _run_named_event(
    session: DryRunSession, hook: Hook, payload: _Payload, options: DevOptions
) -> None:
    event = read_event(Fields({"event": options.event}, "--event"))
    written_for = _event_in(payload)
    is_default_file = options.inline_payload is None and options.payload_file is None
    if is_default_file and written_for is not event:
        payload = _NO_PAYLOAD._replace(label="a default payload")
    elif written_for not in (None, event):
        raise ConfigError(f"The payload is for {written_for}, but --event names {event}. Change one of them.")
    await _run_event(session, hook, event, payload)


async def _run_script_and_event(
    session: DryRunSession, hook: Hook, script: Program, event: Event, payload: _Payload
) -> None:
    """The verdict comes from the handlers, since a dev script may run other code than the agent will."""
    handlers = [handler for handler in all_handlers(hook) if handler.event is event]
    is_a_handler = any(str(handler.action) == str(script) for handler in handlers)
    if not is_a_handler:
        context = session.event_context(event, without_common_fields(payload.value))
        request = Request(
            "event", event.value, context.payload | without_derived_fields(payload.value), session.host
        )
        await _run_action(session, hook, script, request, payload, good_exit_codes=(0, DENY_EXIT_CODE))
    if handlers:
        await _run_event(session, hook, event, payload)
    else:
        session.hub.console.show(Output(f"Verdict: {NO_DECISION}. The hook has no handler for {event}."))


async def _run_event(session: DryRunSession, hook: Hook, event: Event, payload: _Payload) -> None:
    handled = dict.fromkeys(handler.event.value for handler in all_handlers(hook))
    if event not in handled:
        advice = f"It handles {', '.join(handled)}." if handled else 'Add one under "event_hooks".'
        raise SuperagentError(f'Hook "{hook.name}" has no handler for {event}. {advice}')
    fields = as_object(payload.value, payload.source) | {"event": event.value}
    await show_verdict(session, hook, event, fields, payload_label=payload.label)


async def _run_action(
    session: DryRunSession,
    hook: Hook,
    action: Action,
    request: Request,
    payload: _Payload,
    good_exit_codes: tuple[int, ...] = (0,),
) -> None:
    hub = session.hub
    hub.console.show(Note(f"$ {action} < {payload.label}"))
    run = await _run_and_show(hub, hook, action, request)
    if run.exit_code not in good_exit_codes:
        fix = sandbox_hint(hook, run.failure, run.stderr) or fix_for(run.failure, run.stderr)
        raise SuperagentError(f"{run_summary(run)}\n{fix}".strip())
    hub.console.show(Output(run_summary(run)))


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


def _dev_program(hook: Hook) -> Program | None:
    """Return the `dev` script of package.json, or else the manifest's `dev` command."""
    script = hook.folder and package_json_table(hook.folder, "scripts").text("dev", "")
    if not hook.folder or not script:
        return hook.dev and replace(hook.dev, mode="process")

    # Do what `npm run dev` would, without its start-up time, and with the settings of the hook's programs.
    programs = [action for action in (hook.dev, *hook.actions) if isinstance(action, Program)]
    base = (
        programs[0]
        if programs
        else Program(
            script,
            cwd=hook.folder,
            hook_folder=hook.folder,
            env={},
            owner=hook.owner,
            sandbox=hook.confined_to,
        )
    )
    inherited_path = base.env.get("PATH", "${PATH}")
    path = f"{hook.folder}/node_modules/.bin{os.pathsep}{inherited_path}"
    return replace(base, command=script, cwd=hook.folder, mode="process", env={**base.env, "PATH": path})
