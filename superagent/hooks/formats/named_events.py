"""The event names, such as `PreToolUse`, that Claude Code's files, hooks.json and agents.yaml share."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from superagent.core.text import folded
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import GATED, TOOL_EVENTS, Event, agent_events
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.tool_names import matching_names
from superagent.hooks.formats.misplaced import has_pair, is_table_or_tables
from superagent.hooks.formats.validation import nearest, typo_advice

Subjects = Callable[[EventContext], Collection[str]]


class NamedEvent(NamedTuple):
    """One of Claude Code's events, in terms of one of ours."""

    name: str
    event: Event
    conditions: tuple[Predicate, ...] = ()  # For a name that covers only a part of our event.
    subjects: Subjects | None = None  # What a matcher is tried on.

    def follows_into_subagents(self, *entries: Fields) -> bool:
        """Return whether a handler with these entries also runs in sub-agents."""
        if not all(entry.flag("subagents", default=True) for entry in entries):
            return False
        return self.event in TOOL_EVENTS or self.name in ("SubagentStart", "SubagentStop")


def end_reason(context: EventContext) -> str:
    """Return Claude Code's word for why the session ended."""
    reason = str(context.fields["reason"])
    if reason in ("clear", "resume"):
        return reason
    return "other"


def notification_type(context: EventContext) -> str:
    """Return Claude Code's word for the kind of notification."""
    if context.details.get("kind") == "question":
        return "permission_prompt"
    return "idle_prompt"


def _tool_names(context: EventContext) -> list[str]:
    tool, *aliases = context.names
    return [*matching_names(tool), *aliases]


def _end_reasons(context: EventContext) -> list[str]:
    reasons = [end_reason(context)]
    if context.fields["reason"] == "exit":
        reasons.append("prompt_input_exit")
    return reasons


# Where Claude Code has two names for one of our events, these tell them apart.
_CONDITIONS = {
    "PostToolUse": (Predicate("a success", lambda context: not context.fields["isError"]),),
    "PostToolUseFailure": (Predicate("a failure", lambda context: bool(context.fields["isError"])),),
    "Stop": (Predicate("the main agent", lambda context: not context.host.subagent),),
    "SubagentStop": (Predicate("a sub-agent", lambda context: bool(context.host.subagent)),),
}

# An event that is not listed here, and is not about a tool, ignores its matcher.
_SUBJECTS: dict[str, Subjects] = {
    "SubagentStop": lambda context: [context.host.subagent],
    "SubagentStart": lambda context: [context.fields["subagent"]],
    "PostCompact": lambda context: [context.fields["trigger"]],
    "SessionStart": lambda context: [context.fields["source"]],
    "SessionEnd": _end_reasons,
    "PreCompact": lambda context: [context.fields["trigger"]],
    "Notification": lambda context: [notification_type(context)],
}


def _named_event(name: str, event: Event) -> NamedEvent:
    subjects = _SUBJECTS.get(name)
    if event in TOOL_EVENTS:
        subjects = _tool_names
    return NamedEvent(name, event, conditions=_CONDITIONS.get(name, ()), subjects=subjects)


NAMED_EVENTS = tuple(_named_event(name, event) for name, event in agent_events("claude").items())

# Claude Code has this gate too.
_UNSUPPORTED_GATES = ("UserPromptExpansion",)


def _find(spelling: str) -> NamedEvent | None:
    # Our own names work too: `post_tool` finds the first name that stands for it.
    wanted = folded(spelling)
    for named in NAMED_EVENTS:
        if wanted in (folded(named.name), folded(named.event)):
            return named
    return None


def read_named_event(spelling: str, fields: Fields, key: str = "") -> NamedEvent:
    """Return the event with this name, or raise an error that points at `key`."""
    named = _find(spelling)
    if named is None:
        advice = typo_advice(spelling, [known.name for known in NAMED_EVENTS])
        raise fields.error(key, f'Superagent has no event "{spelling}".{advice}')
    return named


def event_name(context: EventContext) -> str:
    """Return Claude Code's name for the event that is firing."""
    for named in NAMED_EVENTS:
        if named.event is context.event and all(condition.test(context) for condition in named.conditions):
            return named.name
    raise LookupError(f"Claude Code has no name for {context.event}")


def is_gate(spelling: str) -> bool:
    """Return whether the event can block. A misspelt gate counts, so that it cannot vanish."""
    named = _find(spelling)
    if named is not None:
        return named.event in GATED
    gates = [known.name for known in NAMED_EVENTS if known.event in GATED]
    return bool(nearest(spelling, [*_UNSUPPORTED_GATES, *gates]))


def contains_gate(key: str, value: Any) -> bool:
    """Return whether this key, or one nested in its value, is a gate with handlers."""
    return has_pair(key, value, _is_gate_table)


def _is_gate_table(key: str, value: Any) -> bool:
    return is_table_or_tables(value) and is_gate(key)


def is_event_table(key: str, value: Any) -> bool:
    """Return whether this is a known event with handlers, or any key with handlers in Claude Code's shape."""
    if isinstance(value, list) and any(isinstance(group, dict) and "hooks" in group for group in value):
        return True
    return is_table_or_tables(value) and _find(key) is not None
