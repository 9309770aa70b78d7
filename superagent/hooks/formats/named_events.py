"""The event names, such as `PreToolUse`, and matchers that three formats share."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from superagent.core.text import folded
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import GATED, REWRITABLE, Event
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.claude.tool_names import claude_name
from superagent.hooks.formats.misplaced import holds, is_table_or_tables
from superagent.hooks.formats.validation import nearest, typo_advice
from superagent.hooks.matching import compile_pattern


class NamedEvent(NamedTuple):
    name: str
    event: Event
    narrowed: tuple[Predicate, ...] = ()
    subjects: Callable[[EventContext], Collection[str]] | None = None  # What a matcher is tried on.

    def follows_into_subagents(self, *entries: Fields) -> bool:
        wanted = all(entry.flag("subagents", default=True) for entry in entries)
        return wanted and (self.event in REWRITABLE or self.name == "SubagentStop")


def _tool_names(it: EventContext) -> list[str]:
    names = [claude_name(it.names[0]), *it.names[1:]]
    return [*names, "Task"] if it.names[0] == "subagent" else names


def end_reason(it: EventContext) -> str:
    return str(it.fields["reason"]) if it.fields["reason"] in ("clear", "resume") else "other"


def _end_reasons(it: EventContext) -> list[str]:
    return [end_reason(it), "prompt_input_exit"] if it.fields["reason"] == "exit" else [end_reason(it)]


def notification_type(it: EventContext) -> str:
    return "permission_prompt" if it.fields["message"].startswith("A question waits") else "idle_prompt"


_SUCCESS = Predicate("a success", lambda it: not it.fields["isError"])
_FAILURE = Predicate("a failure", lambda it: bool(it.fields["isError"]))
_MAIN_AGENT = Predicate("the main agent", lambda it: not it.host.subagent)
_SUBAGENT = Predicate("a sub-agent", lambda it: bool(it.host.subagent))

EVENTS = (
    NamedEvent("PreToolUse", Event.PRE_TOOL, (), _tool_names),
    NamedEvent("PostToolUse", Event.POST_TOOL, (_SUCCESS,), _tool_names),
    NamedEvent("PostToolUseFailure", Event.POST_TOOL, (_FAILURE,), _tool_names),
    NamedEvent("UserPromptSubmit", Event.USER_PROMPT),
    NamedEvent("Stop", Event.STOP, (_MAIN_AGENT,)),
    NamedEvent("SubagentStop", Event.STOP, (_SUBAGENT,), lambda it: [it.host.subagent]),
    NamedEvent("SessionStart", Event.SESSION_START, (), lambda it: [it.fields["source"]]),
    NamedEvent("SessionEnd", Event.SESSION_END, (), _end_reasons),
    NamedEvent("PreCompact", Event.PRE_COMPACT, (), lambda it: [it.fields["trigger"]]),
    NamedEvent("Notification", Event.NOTIFICATION, (), lambda it: [notification_type(it)]),
)

# Claude Code has these gates too.
_OTHER_GATES = ("PermissionRequest", "UserPromptExpansion")
_NAME_LIST = re.compile(r"[\w\s|,-]+")


def _known(spelled: str) -> NamedEvent | None:
    # The native names do too: `post_tool` finds the first event that is made of it.
    return next((each for each in EVENTS if folded(spelled) in (folded(each.name), folded(each.event))), None)


def read_event(spelled: str, fields: Fields, key: str = "") -> NamedEvent:
    if named := _known(spelled):
        return named
    advice = typo_advice(spelled, [each.name for each in EVENTS])
    raise fields.error(key, f'Superagent has no event "{spelled}".{advice}')


def name_of(it: EventContext) -> str:
    return next(
        each.name
        for each in EVENTS
        if each.event is it.event and all(predicate.test(it) for predicate in each.narrowed)
    )


def is_gate(spelled: str) -> bool:
    """A misspelt gate counts, so that it cannot vanish."""
    if named := _known(spelled):
        return named.event in GATED
    return bool(nearest(spelled, [*_OTHER_GATES, *(each.name for each in EVENTS if each.event in GATED)]))


def holds_gate(key: str, value: Any) -> bool:
    return holds(key, value, lambda key, value: is_table_or_tables(value) and is_gate(key))


def is_event_table(key: str, value: Any) -> bool:
    """A known event with its handlers, or any key with handlers in Claude Code's shape."""
    if isinstance(value, list) and any(isinstance(each, dict) and "hooks" in each for each in value):
        return True
    return is_table_or_tables(value) and _known(key) is not None


def read_matcher(entry: Fields, named: NamedEvent) -> tuple[Predicate, ...]:
    """No predicate where the matcher takes everything, or where the event has nothing to match."""
    text, subjects = entry.text("matcher", "").strip(), named.subjects
    if subjects is None or not text or "*" in re.split(r"\s*\|\s*", text):
        return ()
    if _NAME_LIST.fullmatch(text):
        wanted = {name.strip().lower() for name in re.split("[|,]", text)}

        def test(it: EventContext) -> bool | None:
            return not wanted.isdisjoint(map(str.lower, (*subjects(it), *it.names)))
    else:
        search = compile_pattern(entry, "matcher")
        if re.fullmatch(r"[A-Z]\w+\(.*[ :*].*\)", text):
            entry.warn("matcher", 'it is tried on the tool\'s name alone. A permission rule goes in "if".')

        def test(it: EventContext) -> bool | None:
            return next((found for found in map(search, subjects(it)) if found is not False), False)

    return (Predicate(f"matcher: {text}", test, by_name=named.event in REWRITABLE),)
