"""`hooks.json` at the project's root, or in a folder below it in which the user starts."""

import os
import sys
from collections.abc import Iterator

from superagent.core.project import HOOKS_FOLDER, Project
from superagent.core.text import JsonObject, join_lines
from superagent.documents import read_json_object
from superagent.hooks import replies
from superagent.hooks.config.keys import Owner
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Format, Handler, Hook, Program, Request, Source
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats.matchers import read_matcher
from superagent.hooks.formats.named_events import (
    NamedEvent,
    contains_gate,
    event_name,
    is_gate,
    read_named_event,
)
from superagent.hooks.formats.places import activated_names, may_mention
from superagent.hooks.formats.validation import refuse_unknown, skip_on_error
from superagent.hooks.programs import hook_variables
from superagent.hooks.scripts import find_scripts
from superagent.system.processes import SHELL_COULD_NOT_RUN, ProcessResult

NAME = "hooks.json"
BLOCKED = "tool blocked by PreToolUse hook:"

_THIS_FORMAT: Format = sys.modules[__name__]
_DOCUMENT_KEYS = ("hooks", "version", "description")
_ENTRY_KEYS = ("run", "matcher", "timeout", "name", "enabled", "subagents")
_PAYLOAD_KEYS = {"toolName": "tool_name", "args": "tool_input", "result": "tool_result"}


def discover(project: Project) -> Iterator[Source]:
    path = project.root / NAME
    if os.path.lexists(path):
        yield Source(NAME, path, _THIS_FORMAT)
    for name in _names_below_root(project):
        yield Source(name, project.root / name, _THIS_FORMAT)


def _names_below_root(project: Project) -> Iterator[str]:
    """Other tools have files of this name too, in hidden folders and with no `run`."""
    start = project.resolve(project.start)
    for folder in (start, *start.parents):
        if project.root not in folder.parents:
            break
        relative = folder.relative_to(project.root)
        is_others = any(part.startswith(".") or part == HOOKS_FOLDER for part in relative.parts)
        if not is_others and os.path.lexists(folder / NAME) and may_mention(folder / NAME, '"run"'):
            yield f"{relative}/{NAME}"
    # Once it is active, it stays in force wherever in the project a session starts.
    for name in activated_names(project):
        if name.endswith(f"/{NAME}") and project.contains(name) and os.path.lexists(project.root / name):
            yield name


def load(source: Source, project: Project) -> Hook:
    document = Fields(read_json_object(source.path), source.path)
    handlers = _read_table(document.child("hooks"), source, project)
    # Events may also be at the top level, even beside an outer "hooks".
    handlers += _read_table(document, source, project, other_keys=_DOCUMENT_KEYS)
    warnings = tuple(document.warnings)
    return Hook(source.name, handlers=tuple(handlers), warnings=warnings, configs=(source.path,))


def _read_table(
    table: Fields, source: Source, project: Project, other_keys: tuple[str, ...] = ()
) -> list[Handler]:
    handlers = []
    for key in table.values:
        if key.lower() not in other_keys and not key.startswith(NOTE_PREFIXES):
            handlers += _read_event_handlers(table, key, source, project)
    return handlers


def _read_event_handlers(table: Fields, key: str, source: Source, project: Project) -> list[Handler]:
    required = is_gate(key) or contains_gate(key, table.values[key])
    handlers = []
    with skip_on_error(table, required=required):
        named = read_named_event(key, table, key)
        for number, entry in enumerate(table.entries(key), 1):
            with skip_on_error(table, required=required):
                if entry.flag("enabled", default=True):
                    handlers.append(_read_handler(entry, named, number, source, project))
    return handlers


def _read_handler(entry: Fields, named: NamedEvent, number: int, source: Source, project: Project) -> Handler:
    line = entry.text("run")
    refuse_unknown(entry, _ENTRY_KEYS)
    name = entry.text("name", "") or f"{named.name}-{number}"
    folder = source.path.parent
    program = Program(
        line,
        cwd=folder,
        hook_folder=folder,
        env={},
        timeout=entry.seconds("timeout", DEFAULT_TIMEOUT),
        scripts=find_scripts(line, folder, hook_variables(folder, project), project.env),
        owner=Owner(source.name),
    )
    return Handler(
        hook=source.name,
        name=name,
        event=named.event,
        action=program,
        dialect=HooksJsonDialect(),
        matches=(*read_matcher(entry, named), *named.conditions),
        subagents=named.follows_into_subagents(entry),
    )


class HooksJsonDialect:
    """The native dialect with other payload keys, in which a failing exit code denies a tool call."""

    SENDS_NATIVE_PAYLOAD = True

    def request(self, handler: Handler, context: EventContext) -> Request:
        may_redact = context.event is Event.POST_TOOL  # This format cannot declare it.
        return replies.request(handler, context)._replace(input=_payload_of(context), is_private=may_redact)

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        reply = replies.reply(handler, context, run, undeclared=True, sent=lambda: _payload_of(context))
        if run.exit_code and reply.reason in ("", run.stderr.strip()):
            reply = reply._replace(reason=join_lines(run.stdout.strip(), run.stderr.strip()))

        succeeded = not reply.failure and reply.decision != "deny"
        if context.event is Event.POST_TOOL and succeeded:
            return reply._replace(receipt=f"hook: {event_name(context)} {context.names[0]} ok")
        if context.event is not Event.PRE_TOOL or succeeded:
            return reply

        reply = reply._replace(reason=f"{BLOCKED} {reply.reason or reply.full_failure}".strip())
        if reply.failure and _exit_code_denies(handler, run):
            return reply._replace(decision="deny", failure="", failure_detail="")
        return reply


def _payload_of(context: EventContext) -> JsonObject:
    # The tool keys are there on every event, as null where they do not apply.
    payload: JsonObject = dict.fromkeys(_PAYLOAD_KEYS.values())
    for key, value in context.payload.items():
        payload[_PAYLOAD_KEYS.get(key, key)] = value
    payload["event"] = event_name(context)
    return payload


def _exit_code_denies(handler: Handler, run: ProcessResult) -> bool:
    """Return whether the command itself chose a failing exit code, rather than not starting or dying."""
    if run.failure or run.exit_code is None or run.exit_code <= 0:
        return False
    return run.exit_code not in SHELL_COULD_NOT_RUN and not replies.missing_script(handler.action, run)
