"""`hooks.json` at the project's root."""

import os
import sys
from collections.abc import Iterator

from superagent.core.project import Project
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


def load(source: Source, project: Project) -> Hook:
    document = Fields(read_json_object(source.path), source.path)
    handlers = _read_table(document.child("hooks"), project)
    # Events may also be at the top level, even beside an outer "hooks".
    handlers += _read_table(document, project, other_keys=_DOCUMENT_KEYS)
    return Hook(NAME, handlers=tuple(handlers), warnings=tuple(document.warnings), configs=(source.path,))


def _read_table(table: Fields, project: Project, other_keys: tuple[str, ...] = ()) -> list[Handler]:
    handlers = []
    for key in table.values:
        if key.lower() not in other_keys and not key.startswith(NOTE_PREFIXES):
            handlers += _read_event_handlers(table, key, project)
    return handlers


def _read_event_handlers(table: Fields, key: str, project: Project) -> list[Handler]:
    required = is_gate(key) or contains_gate(key, table.values[key])
    handlers = []
    with skip_on_error(table, required=required):
        named = read_named_event(key, table, key)
        for number, entry in enumerate(table.entries(key), 1):
            with skip_on_error(table, required=required):
                if entry.flag("enabled", default=True):
                    handlers.append(_read_handler(entry, named, number, project))
    return handlers


def _read_handler(entry: Fields, named: NamedEvent, number: int, project: Project) -> Handler:
    line = entry.text("run")
    refuse_unknown(entry, _ENTRY_KEYS)
    name = entry.text("name", "") or f"{named.name}-{number}"
    program = Program(
        line,
        cwd=project.root,
        hook_folder=project.root,
        env={},
        timeout=entry.seconds("timeout", DEFAULT_TIMEOUT),
        scripts=find_scripts(line, project.root, hook_variables(project.root, project), project.env),
        owner=Owner(NAME),
    )
    return Handler(
        hook=NAME,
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
