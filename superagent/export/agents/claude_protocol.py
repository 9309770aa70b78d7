"""The parts of Claude Code's hook protocol that the other agents adopted."""

from superagent.core.text import JsonObject
from superagent.export.agents.adapter import SERVER, HookOutcome
from superagent.hooks.event_table import Event

_OUR_TOOL_PREFIX = f"mcp__{SERVER}__"
_EVENTS_WITH_CONTEXT = (Event.POST_TOOL, Event.USER_PROMPT, Event.SESSION_START, Event.SUBAGENT_START)


def our_tool_name(payload: JsonObject) -> str:
    """Return NAME for a call of `mcp__superagent__NAME`, or else an empty string."""
    name: str = payload["tool_name"]
    if not name.startswith(_OUR_TOOL_PREFIX):
        return ""
    return name.removeprefix(_OUR_TOOL_PREFIX)


def specific_output(payload: JsonObject, **fields: object) -> JsonObject:
    """Return the `hookSpecificOutput` part of a reply, without the fields that are empty."""
    given = {key: value for key, value in fields.items() if value not in (None, "")}
    if not given:
        return {}
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **given}}


def context_output(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    """Return the part of a reply that gives the model context, if the event takes any."""
    if outcome.event not in _EVENTS_WITH_CONTEXT:
        return {}
    return specific_output(payload, additionalContext=outcome.context)


def halt_output(outcome: HookOutcome) -> JsonObject:
    """Return the part of a reply that ends the whole turn, if a hook asked for that."""
    if not outcome.halt:
        return {}
    return {"continue": False, "stopReason": outcome.reason}
