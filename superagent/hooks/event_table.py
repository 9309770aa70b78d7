"""The one table of events: their fields and traits, and what other agents call them."""

from collections.abc import Mapping
from dataclasses import field
from enum import StrEnum
from typing import Literal, NamedTuple

from superagent.core.frozen import frozen


class Event(StrEnum):
    PRE_TOOL = "pre_tool"
    POST_TOOL = "post_tool"
    PRE_COMMAND = "pre_command"
    POST_COMMAND = "post_command"
    USER_PROMPT = "user_prompt"
    STOP = "stop"
    SESSION_START = "session_start"
    SESSION_END = "session_end"
    PRE_COMPACT = "pre_compact"
    NOTIFICATION = "notification"
    PERMISSION_REQUEST = "permission_request"
    SUBAGENT_START = "subagent_start"
    POST_COMPACT = "post_compact"


class EventField(NamedTuple):
    name: str
    default: object  # For a payload that leaves the field out.
    agent_keys: tuple[str, ...] = ()  # The keys that hold it in other agents' payloads, Claude Code's first.
    test_default: object = None  # For a test payload, where that differs from `default`.


@frozen
class EventSpec:
    fields: tuple[EventField, ...]
    subject: Literal["tool", "command", ""] = ""  # What it is about, where that has a name.
    can_block: bool = False
    rewritable: str = ""  # The field that a handler may replace.
    agents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Its names in other agents.


_TOOL_FIELDS = (EventField("toolName", "bash"), EventField("args", {}))
_COMMAND_FIELDS = (EventField("command", "/help"), EventField("name", "help"), EventField("args", ""))

EVENTS: Mapping[Event, EventSpec] = {
    Event.PRE_TOOL: EventSpec(
        _TOOL_FIELDS,
        subject="tool",
        can_block=True,
        rewritable="args",
        agents={
            "claude": ("PreToolUse",),
            "codex": ("PreToolUse",),
            "gemini": ("BeforeTool",),
            "copilot": ("PreToolUse",),
            "opencode": ("tool.execute.before",),
            "pi": ("tool_call",),
        },
    ),
    Event.POST_TOOL: EventSpec(
        (*_TOOL_FIELDS, EventField("result", ""), EventField("isError", False)),
        subject="tool",
        rewritable="result",
        agents={
            "claude": ("PostToolUse", "PostToolUseFailure"),
            "codex": ("PostToolUse",),
            "gemini": ("AfterTool",),
            "copilot": ("PostToolUse", "PostToolUseFailure"),
            "opencode": ("tool.execute.after",),
            "pi": ("tool_result",),
        },
    ),
    Event.PRE_COMMAND: EventSpec(_COMMAND_FIELDS, subject="command", can_block=True),
    Event.POST_COMMAND: EventSpec(_COMMAND_FIELDS, subject="command"),
    Event.USER_PROMPT: EventSpec(
        (EventField("prompt", "", ("prompt",)), EventField("source", "user")),
        can_block=True,
        agents={
            "claude": ("UserPromptSubmit",),
            "codex": ("UserPromptSubmit",),
            "gemini": ("BeforeAgent",),
            "copilot": ("UserPromptSubmit",),
            "opencode": ("chat.message",),
            "pi": ("input",),
        },
    ),
    Event.STOP: EventSpec(
        (
            EventField("response", "", ("last_assistant_message", "prompt_response")),
            EventField("stopHookActive", False, ("stop_hook_active",)),
        ),
        agents={
            "claude": ("Stop", "SubagentStop"),
            "codex": ("Stop", "SubagentStop"),
            "gemini": ("AfterAgent",),
            "copilot": ("Stop",),
            "opencode": ("session.idle",),
            "pi": ("agent_before_settle",),
        },
    ),
    Event.SESSION_START: EventSpec(
        (EventField("source", "startup", ("source",)),),
        agents={
            "claude": ("SessionStart",),
            "codex": ("SessionStart",),
            "gemini": ("SessionStart",),
            "copilot": ("SessionStart",),
            "opencode": ("session.created",),
            "pi": ("session_start",),
        },
    ),
    Event.SESSION_END: EventSpec(
        (EventField("reason", "exit", ("reason",)),),
        agents={
            "claude": ("SessionEnd",),
            "codex": ("SessionEnd",),
            "gemini": ("SessionEnd",),
            "copilot": ("SessionEnd",),
            "pi": ("session_shutdown",),
        },
    ),
    Event.PRE_COMPACT: EventSpec(
        (EventField("trigger", "auto", ("trigger",), test_default="manual"),),
        agents={
            "claude": ("PreCompact",),
            "codex": ("PreCompact",),
            "gemini": ("PreCompress",),
            "copilot": ("PreCompact",),
            "opencode": ("experimental.session.compacting",),
            "pi": ("session_before_compact",),
        },
    ),
    Event.NOTIFICATION: EventSpec(
        (EventField("message", "", ("message",)),),
        agents={
            "claude": ("Notification",),
            "gemini": ("Notification",),
            "copilot": ("Notification",),
        },
    ),
    Event.PERMISSION_REQUEST: EventSpec(
        (*_TOOL_FIELDS, EventField("question", "")),
        subject="tool",
        can_block=True,
        agents={"claude": ("PermissionRequest",)},
    ),
    Event.SUBAGENT_START: EventSpec(
        (EventField("subagent", "general-purpose", ("agent_type",)), EventField("prompt", "")),
        agents={"claude": ("SubagentStart",)},
    ),
    Event.POST_COMPACT: EventSpec(
        (
            EventField("trigger", "auto", ("trigger",), test_default="manual"),
            EventField("summary", "", ("compact_summary",)),
        ),
        agents={"claude": ("PostCompact",)},
    ),
}

GATED = frozenset(event for event, spec in EVENTS.items() if spec.can_block)
REWRITABLE = {event: spec.rewritable for event, spec in EVENTS.items() if spec.rewritable}
TOOL_EVENTS = tuple(event for event, spec in EVENTS.items() if spec.subject == "tool")
COMMAND_EVENTS = tuple(event for event, spec in EVENTS.items() if spec.subject == "command")


def agent_events(agent: str) -> dict[str, Event]:
    """Map each of another agent's event names to our event."""
    events: dict[str, Event] = {}
    for event, spec in EVENTS.items():
        events |= dict.fromkeys(spec.agents.get(agent, ()), event)
    return events
