"""`hooks.json` at the project's root."""

import os
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.documents import read_json_object
from superagent.hooks import replies
from superagent.hooks.definitions import DEFAULT_TIMEOUT, Handler, Hook, Program, Request, Source
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.fields import NOTE_PREFIXES, Fields
from superagent.hooks.formats import hooks_json, named_events
from superagent.hooks.formats.validation import refuse_unknown, skipping
from superagent.hooks.programs import hook_variables
from superagent.hooks.scripts import find_scripts
from superagent.system.processes import SHELL_COULD_NOT_RUN, ProcessResult

NAME = "hooks.json"
BLOCKED = "tool blocked by PreToolUse hook:"

_TOOL_KEYS = {"toolName": "tool_name", "args": "tool_input", "result": "tool_result"}


def discover(project: Project) -> Iterator[Source]:
    if os.path.lexists(path := project.root / NAME):
        yield Source(NAME, path, hooks_json)


def load(source: Source, project: Project) -> Hook:
    document = Fields(read_json_object(source.path), source.path)
    # Events may stand at the top, even beside an outer "hooks".
    tables = [(document.child("hooks"), ()), (document, ("hooks", "version", "description"))]
    handlers = [
        handler
        for table, other_keys in tables
        for spelled in table.values
        if spelled.lower() not in other_keys and not spelled.startswith(NOTE_PREFIXES)
        for handler in _handlers(table, spelled, project)
    ]
    return Hook(NAME, handlers=tuple(handlers), warnings=tuple(document.warnings), configs=(source.path,))


def _handlers(table: Fields, spelled: str, project: Project) -> Iterator[Handler]:
    vital = named_events.is_gate(spelled) or named_events.holds_gate(spelled, table.values[spelled])
    with skipping(table, vital=vital):
        named = named_events.read_event(spelled, table, spelled)
        for number, entry in enumerate(table.entries(spelled), 1):
            with skipping(table, vital=vital):
                if not entry.flag("enabled", default=True):
                    continue
                line, root = entry.text("run"), project.root
                refuse_unknown(entry, ("run", "matcher", "timeout", "name", "enabled", "subagents"))
                scripts = find_scripts(line, root, hook_variables(root, project))
                yield Handler(
                    NAME,
                    entry.text("name", "") or f"{named.name}-{number}",
                    named.event,
                    Program(line, root, root, {}, entry.seconds("timeout", DEFAULT_TIMEOUT), scripts=scripts),
                    hooks_json,
                    (*named_events.read_matcher(entry, named), *named.narrowed),
                    subagents=named.follows_into_subagents(entry),
                )


def request(handler: Handler, occurrence: EventContext) -> Request:
    payload = dict.fromkeys(_TOOL_KEYS.values()) | {
        _TOOL_KEYS.get(key, key): value for key, value in occurrence.payload.items()
    }
    payload["event"] = named_events.name_of(occurrence)
    return replies.request(handler, occurrence)._replace(input=payload)


def reply(handler: Handler, occurrence: EventContext, run: ProcessResult) -> Reply:
    answer = replies.reply(handler, occurrence, run, undeclared=True)
    if run.exit_code and answer.reason in ("", run.stderr.strip()):
        answer = answer._replace(reason=f"{run.stdout.strip()}\n{run.stderr.strip()}".strip())
    went_well = not answer.failure and answer.decision != "deny"
    if occurrence.event is Event.POST_TOOL and went_well:
        return answer._replace(receipt=f"hook: {named_events.name_of(occurrence)} {occurrence.names[0]} ok")
    if occurrence.event is not Event.PRE_TOOL or went_well:
        return answer
    # Here any exit code is a way to say no, but for the shell's own two for a command that did not start.
    refused = run.exit_code not in (None, 0, *SHELL_COULD_NOT_RUN) and answer.failure.startswith("it exited")
    blocked = answer._replace(reason=f"{BLOCKED} {answer.reason or answer.failure}".strip())
    return blocked._replace(decision="deny", failure="") if refused else blocked
