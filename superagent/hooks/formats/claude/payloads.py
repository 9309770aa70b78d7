"""What a Claude Code hook reads on its standard input."""

from superagent.core.text import JsonObject
from superagent.hooks.event_table import EVENTS, TOOL_EVENTS, Event
from superagent.hooks.events import EventContext
from superagent.hooks.formats.claude.tool_names import claude_input, claude_name
from superagent.hooks.formats.claude.tool_responses import error_text, tool_response
from superagent.hooks.formats.claude.transcript import current_transcript
from superagent.hooks.formats.named_events import end_reason, event_name, notification_type


def payload_of(context: EventContext) -> JsonObject:
    """Return the event's payload in Claude Code's form. It is built once for all the handlers."""
    if "claude" not in context.memo:
        context.memo["claude"] = _common_fields(context) | _event_fields(context)
    return dict(context.memo["claude"])


def claude_mode(mode: str) -> str:
    if mode == "bypass":
        return "bypassPermissions"
    return mode


def _common_fields(context: EventContext) -> JsonObject:
    host = context.host
    transcript = str(current_transcript(context))
    fields = {
        "session_id": host.session_id,
        "transcript_path": transcript,
        "cwd": str(context.project.root),
        "permission_mode": claude_mode(host.permission_mode),
        "model": host.model_name,
        "hook_event_name": event_name(context),
    }
    if host.subagent:
        fields["agent_id"] = host.session_id
        fields["agent_type"] = host.subagent
        if context.event is Event.STOP:
            fields["agent_transcript_path"] = transcript
    return fields


def _event_fields(context: EventContext) -> JsonObject:
    if context.event in TOOL_EVENTS:
        return _tool_fields(context)
    fields = _renamed_fields(context)
    if context.event is Event.SESSION_END:
        fields["reason"] = end_reason(context)
    elif context.event is Event.PRE_COMPACT:
        fields["custom_instructions"] = None
    elif context.event is Event.NOTIFICATION:
        fields["notification_type"] = notification_type(context)
    return fields


def _renamed_fields(context: EventContext) -> JsonObject:
    """Give the event's fields Claude Code's keys, and leave out those that the table gives none."""
    fields = dict(context.fields)
    for field in EVENTS[context.event].fields:
        value = fields.pop(field.name, field.default)
        if field.agent_keys:
            fields[field.agent_keys[0]] = value
    return fields


def _tool_fields(context: EventContext) -> JsonObject:
    tool = context.names[0]
    tool_input = claude_input(tool, context.fields["args"], context.project.root, env=context.project.env)
    call = {"tool_name": claude_name(tool), "tool_input": tool_input, "tool_use_id": context.call_id}
    if context.event is Event.PRE_TOOL:
        return call
    if context.event is Event.PERMISSION_REQUEST:
        return {"tool_name": call["tool_name"], "tool_input": tool_input}
    if context.fields["isError"]:
        return call | {"error": error_text(context), "is_interrupt": False}
    return call | {"tool_response": tool_response(context, tool_input)}
