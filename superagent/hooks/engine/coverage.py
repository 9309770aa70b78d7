"""What an agent's handlers would protect, as far as that is known before a call runs."""

from collections.abc import Callable

from superagent.hooks import replies
from superagent.hooks.definitions import Handler
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext
from superagent.hooks.rules.gate import RuleGate


def may_replace_result(handler: Handler) -> bool:
    """Only our own format declares its redactors. In another, any `post_tool` handler may be one."""
    if handler.is_redactor:
        return True
    return handler.event is Event.POST_TOOL and not handler.is_async and handler.dialect is not replies


def guards_reads_only(selector: Selector, event_for: Callable[[Event, str], EventContext]) -> bool:
    """Return whether a gate or a redactor would see `read_file` of some file, but perhaps not `cat` of it."""
    for event in (Event.PRE_TOOL, Event.POST_TOOL):
        on_shell = selector.candidates(event_for(event, "bash"))
        for handler in selector.candidates(event_for(event, "read_file")):
            if not handler.is_gate and not may_replace_result(handler):
                continue
            if handler not in on_shell or _may_single_out_reads(handler):
                return True
    return False


def _may_single_out_reads(handler: Handler) -> bool:
    """Return whether a condition on the arguments, such as a path, could keep it from a shell line."""
    if isinstance(handler.action, RuleGate):
        entries = [entry for entry in handler.action.entries if entry.decision != "allow"]
        return any(entry.rule.tool.lower() == "read_file" for entry in entries)
    for predicate in handler.matches:
        if predicate.rules:
            if any(rule.tool.lower() == "read_file" for rule in predicate.rules):
                return True
        elif not predicate.by_name and (handler.is_gate or handler.is_redactor):
            return True
    return False
