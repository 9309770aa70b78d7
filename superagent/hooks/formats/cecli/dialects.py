"""What cecli's commands and Python classes are given, and what their endings mean."""

import time
from contextlib import suppress
from typing import NamedTuple

from superagent.core.text import JsonObject, compact_json
from superagent.hooks.definitions import Handler, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.formats.cecli.placeholders import variable
from superagent.hooks.python.api import HookType
from superagent.hooks.runners.python import RETURNED_FALSE
from superagent.system.processes import SHELL_COULD_NOT_RUN, ProcessResult

EVENTS = {
    "start": Event.SESSION_START,
    "end": Event.SESSION_END,
    "on_message": Event.USER_PROMPT,
    "end_message": Event.STOP,
    "pre_tool": Event.PRE_TOOL,
    "post_tool": Event.POST_TOOL,
}
PLACEHOLDERS = {
    Event.SESSION_START: ("timestamp", "coder_type"),
    Event.SESSION_END: ("timestamp", "coder_type"),
    Event.USER_PROMPT: ("timestamp", "message", "message_length"),
    Event.STOP: ("timestamp", "message", "message_length"),
    Event.PRE_TOOL: ("timestamp", "tool_name", "arg_string"),
    Event.POST_TOOL: ("timestamp", "tool_name", "arg_string", "output"),
}


def metadata(occurrence: EventContext) -> JsonObject:
    """For an event that cecli lacks, the native payload."""
    fields = occurrence.fields
    message = fields.get("prompt") or fields.get("response") or ""
    values = {
        "timestamp": time.strftime("%Y-%m-%d %H:%M:%S"),
        "coder_type": occurrence.host.subagent or "agent",
        "message": message,
        "message_length": len(message),
        "tool_name": fields.get("toolName"),
        "arg_string": compact_json(fields.get("args")),
        "output": fields.get("result"),
    }
    if names := PLACEHOLDERS.get(occurrence.event):
        return {name: values[name] for name in names}
    return occurrence.payload | {"timestamp": values["timestamp"]}


def _make_log_folder(occurrence: EventContext) -> None:
    with suppress(OSError):
        (occurrence.project.root / ".cecli").mkdir(exist_ok=True)


class CommandDialect(NamedTuple):
    used: tuple[str, ...]  # Only these are passed, so that a large value that nothing reads does no harm.

    def request(self, handler: Handler, occurrence: EventContext) -> Request:
        _make_log_folder(occurrence)
        values = metadata(occurrence)
        env = {variable(name): str(values[name]) for name in self.used}
        return Request(
            "event", occurrence.event.value, values, occurrence.host, env=env, is_gate=handler.is_gate
        )

    def reply(self, handler: Handler, occurrence: EventContext, run: ProcessResult) -> Reply:
        if run.exit_code == 0:
            return Reply()
        reason = "\n".join(filter(None, (run.stdout.strip(), run.stderr.strip())))
        ran = run.exit_code is not None and run.exit_code > 0 and run.exit_code not in SHELL_COULD_NOT_RUN
        if ran and occurrence.event is Event.PRE_TOOL:
            return Reply("deny", reason)
        return Reply(failure=f"it {run.ending}", reason=reason)


class Classes(NamedTuple):
    internal: bool  # There, False blocks on every gated event, and no log folder is expected.

    @staticmethod
    def kind_of(event: Event) -> HookType | None:
        return next((HookType(name) for name, native in EVENTS.items() if native is event), None)

    def request(self, handler: Handler, occurrence: EventContext) -> Request:
        if not self.internal:
            _make_log_folder(occurrence)
        return Request(
            "event", occurrence.event.value, metadata(occurrence), occurrence.host, is_gate=handler.is_gate
        )

    def reply(self, handler: Handler, occurrence: EventContext, run: ProcessResult) -> Reply:
        printed = run.stdout.strip()
        if run.exit_code not in (0, RETURNED_FALSE):
            failure = f"it {run.failure or 'raised an exception'}"
            return Reply(failure=failure, reason=run.stderr.strip(), message=printed)
        if run.exit_code == 0:
            return Reply(message=printed)
        if occurrence.event is Event.POST_TOOL:
            withheld = f'The tool ran, but hook "{handler.hook}" ({handler.name}) withheld its result.'
            return Reply(rewrite=withheld, message=printed)
        if occurrence.event is Event.PRE_TOOL or (self.internal and handler.is_gate):
            return Reply("deny", printed)
        return Reply(message=printed)
