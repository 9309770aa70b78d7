"""The parts of Claude Code's hook protocol that the other agents took over."""

from superagent.core.text import JsonObject
from superagent.export.agents.adapter import HookOutcome
from superagent.export.agents.registry import SERVER
from superagent.hooks.event_table import Event

_SERVED = f"mcp__{SERVER}__"


def served_tool(payload: JsonObject) -> str:
    name: str = payload["tool_name"]
    return name.removeprefix(_SERVED) if name.startswith(_SERVED) else ""


def specific(payload: JsonObject, **fields: object) -> JsonObject:
    given = {key: value for key, value in fields.items() if value not in (None, "")}
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"]} | given} if given else {}


def context_of(payload: JsonObject, outcome: HookOutcome) -> JsonObject:
    is_taken = outcome.event in (Event.POST_TOOL, Event.USER_PROMPT, Event.SESSION_START)
    return specific(payload, additionalContext=outcome.context) if is_taken else {}


def halting(outcome: HookOutcome) -> JsonObject:
    return {"continue": False, "stopReason": outcome.reason} if outcome.halt else {}
