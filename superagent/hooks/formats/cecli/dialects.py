"""What cecli's commands and Python classes are given, and what their results mean."""

import time
from contextlib import suppress
from typing import NamedTuple

from superagent.core.text import JsonObject, compact_json, join_lines
from superagent.hooks.definitions import Handler, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.formats.cecli.placeholders import variable
from superagent.hooks.printed import GarbledVerdict, Printed
from superagent.hooks.python.api import HookType
from superagent.hooks.replies import missing_script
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


def hook_type(event: Event) -> HookType | None:
    """Return cecli's type for the event, or None if cecli has no such event."""
    for name, native_event in EVENTS.items():
        if native_event is event:
            return HookType(name)
    return None


def metadata(context: EventContext) -> JsonObject:
    """Return the values that cecli gives a hook, or the native payload for an event that cecli lacks."""
    timestamp = time.strftime("%Y-%m-%d %H:%M:%S")
    if context.event not in PLACEHOLDERS:
        return context.payload | {"timestamp": timestamp}
    fields = context.fields
    message = fields.get("prompt") or fields.get("response") or ""
    values = {
        "timestamp": timestamp,
        "coder_type": context.host.subagent or "agent",
        "message": message,
        "message_length": len(message),
        "tool_name": fields.get("toolName"),
        "arg_string": compact_json(fields.get("args")),
        "output": fields.get("result"),
    }
    return {name: values[name] for name in PLACEHOLDERS[context.event]}


def _make_log_folder(context: EventContext) -> None:
    with suppress(OSError):
        (context.project.root / ".cecli").mkdir(exist_ok=True)


def _printed_verdict(run: ProcessResult, context: EventContext, *, can_block: bool) -> Reply:
    """cecli reads no reply from the output, but a gate that prints a denial means it."""
    if not can_block or not run.stdout:
        return Reply()
    printed = Printed(run.stdout, context.payload, sent=lambda: metadata(context))
    try:
        objection = printed.objection(is_guard=True)
    except GarbledVerdict as error:
        return Reply(failure="its reply is broken", failure_detail=str(error), blocks=True)
    if objection:
        return Reply(decision=objection.decision, reason=objection.reason)
    return Reply(warning=printed.near_verdict())


class CommandDialect(NamedTuple):
    """The dialect of a shell line with placeholders, whose values arrive in environment variables."""

    # Only these are passed, so that a large value that nothing reads does no harm.
    used_placeholders: tuple[str, ...]

    def request(self, handler: Handler, context: EventContext) -> Request:
        _make_log_folder(context)
        values = metadata(context)
        return Request(
            kind="event",
            name=context.event.value,
            input=values,
            host=context.host,
            env={variable(name): str(values[name]) for name in self.used_placeholders},
            is_gate=handler.is_gate,
        )

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        if run.exit_code == 0:
            return _printed_verdict(run, context, can_block=context.event is Event.PRE_TOOL)
        missing = missing_script(handler.action, run)
        if missing:
            return Reply(failure=missing, blocks=context.event is Event.PRE_TOOL)
        output = join_lines(run.stdout.strip(), run.stderr.strip())
        exited = run.exit_code is not None and run.exit_code > 0
        if context.event is Event.PRE_TOOL and exited and run.exit_code not in SHELL_COULD_NOT_RUN:
            return Reply(decision="deny", reason=output)
        return Reply(failure=f"it {run.ending}", reason=output)


class ClassDialect(NamedTuple):
    """The dialect of a Python class, which objects by returning False."""

    # In an internal hook, False blocks on every gated event, and no log folder is expected.
    internal: bool

    def request(self, handler: Handler, context: EventContext) -> Request:
        if not self.internal:
            _make_log_folder(context)
        return Request(
            kind="event",
            name=context.event.value,
            input=metadata(context),
            host=context.host,
            is_gate=handler.is_gate,
        )

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        printed = run.stdout.strip()
        can_block = context.event is Event.PRE_TOOL or (self.internal and handler.is_gate)
        if run.exit_code == 0:
            verdict = _printed_verdict(run, context, can_block=can_block)
            if verdict.decision or verdict.failure:
                return verdict
            return verdict._replace(message=printed)
        if run.exit_code != RETURNED_FALSE:
            cause = run.failure or "raised an exception"
            return Reply(failure=f"it {cause}", reason=run.stderr.strip(), message=printed)
        if context.event is Event.POST_TOOL:
            withheld = f'The tool ran, but hook "{handler.hook}" ({handler.name}) withheld its result.'
            return Reply(rewrite=withheld, message=printed)
        if can_block:
            return Reply(decision="deny", reason=printed)
        return Reply(message=printed)
