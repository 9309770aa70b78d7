"""Reads what a native handler printed into a reply."""

from collections.abc import Callable

from superagent.core.text import JsonObject, compact_json, one_line
from superagent.hooks.event_table import GATED, REWRITABLE, Event
from superagent.hooks.events import EventContext, Reply
from superagent.hooks.printed import REPLY_KEYS, BrokenReply, Printed, not_json
from superagent.hooks.verdict_forms import REPLY_FORM, SPECIFIC, misspelling_of

_OFF_ITS_LINE = "does not start its line. Print it on a line of its own"


def read_reply(
    stdout: str,
    context: EventContext,
    *,
    may_rewrite: bool,
    is_rewriter: bool = False,
    sent: Callable[[], JsonObject] | None = None,
) -> Reply:
    """Return the reply on stdout. No other output undoes a denial or a question. Raises BrokenReply."""
    printed = Printed(stdout, context.payload, sent)
    objection = printed.objection(is_guard=context.event in GATED or is_rewriter)
    rewritable = REWRITABLE.get(context.event, "")
    try:
        found = _merge_replies(printed, context.payload)
        if objection:
            found |= {"decision": objection.decision, "reason": objection.reason}
            if found.get("message") == objection.reason:
                del found["message"]
        _check_types(found)
        _check_rewrite(found, context.event, may_rewrite=may_rewrite)
        if is_rewriter and rewritable not in found:
            _refuse_lost_rewrite(printed, context, has_reply=bool(found))
    except BrokenReply:
        if objection and objection.decision == "deny":
            return Reply(decision="deny", reason=objection.reason)
        raise

    warning = ""
    if not objection and rewritable not in found:
        warning = _ignored_output(printed, context, may_rewrite=may_rewrite)
    if warning and is_rewriter and context.event is Event.POST_TOOL:
        warning = "Some of its output looks like a reply, but is none. See why with: superagent ih test"
    return Reply(
        decision=found.get("decision"),
        reason=found.get("reason", ""),
        rewrite=found.get(rewritable),
        context=found.get("context", ""),
        message=found.get("message", ""),
        warning=warning,
    )


def _merge_replies(printed: Printed, payload: JsonObject) -> JsonObject:
    """Merge the objects that start a line. One after other text may be a quote, so it grants nothing."""
    for block in printed.unparsed:
        if block.starts_line and block.keys:
            raise BrokenReply(not_json(block.text))
    found: JsonObject = {}
    for each in printed.objects:
        keys = _reply_keys(each.value, payload)
        if not each.starts_line or not keys:
            continue
        if each.flawed_text:
            raise BrokenReply(not_json(each.flawed_text))
        if found.get("decision") not in (None, "allow"):
            keys.pop("decision", None)  # A later "allow" must not hide a misspelt "deny".
        found = _supersede(found, keys)
    return found


def _reply_keys(value: JsonObject, payload: JsonObject) -> JsonObject:
    """Return the reply keys that do more than repeat the payload. A reason alone is no reply."""
    keys = {}
    for key in (*REPLY_KEYS, "reason"):
        if value.get(key) is not None and value[key] != payload.get(key):
            keys[key] = value[key]
    if keys.keys() == {"reason"}:
        return {}
    return keys


def _refuse_lost_rewrite(printed: Printed, context: EventContext, *, has_reply: bool) -> None:
    """Raise if a rewriter that gave no rewrite seems to have tried to."""
    key = REWRITABLE.get(context.event, "")
    if not key:
        return
    for block in printed.unparsed:
        # A rewriter that prints the payload in its language's own notation may have changed it first.
        may_be_changed = block.is_echo and block.starts_line and not has_reply
        if may_be_changed or key in block.keys:
            raise BrokenReply(not_json(block.text))
    for each in printed.objects:
        if key in _reply_keys(each.value, context.payload):
            raise BrokenReply(f'its new "{key}" {_OFF_ITS_LINE}')
        same_type = [
            name for name, item in each.value.items() if type(item) is type(context.payload.get(key))
        ]
        stray = misspelling_of(key, same_type) or _claude_rewrite_key(each.value)
        if stray:
            raise BrokenReply(f'"{one_line(stray, 40)}" is no reply key. Write "{key}"')


def _claude_rewrite_key(value: JsonObject) -> str:
    for table in (value, value.get(SPECIFIC)):
        for key in ("updatedInput", "updatedToolOutput"):
            if isinstance(table, dict) and key in table:
                return key
    return ""


def _ignored_output(printed: Printed, context: EventContext, *, may_rewrite: bool) -> str:
    """Return a warning about output that was meant as a reply but had no effect, or an empty string."""
    rewritable = REWRITABLE.get(context.event, "")
    for each in printed.objects:
        if each.value == context.payload.get("args"):
            continue
        keys = _reply_keys(each.value, context.payload)
        if not each.starts_line and ("decision" in keys or (may_rewrite and rewritable in keys)):
            return f"The reply was ignored, as it {_OFF_ITS_LINE}."
        if SPECIFIC in each.value and not keys:
            return f'"{SPECIFIC}" can only deny or ask in this format, so it was ignored. Print {REPLY_FORM}.'
    if may_rewrite and any(rewritable in block.keys for block in printed.unparsed):
        return f'Its new "{rewritable}" was ignored, as it is not valid JSON.'
    return printed.near_verdict()


def _supersede(earlier: JsonObject, later: JsonObject) -> JsonObject:
    """A JSON log line with a "message" after the reply must undo neither its decision nor its rewrite."""
    if "decision" in earlier and "decision" not in later:
        return earlier | later
    rewrites = {key: value for key, value in earlier.items() if key in REWRITABLE.values()}
    return rewrites | later


def _check_types(found: JsonObject) -> None:
    decision = found.get("decision")
    if decision not in (None, "deny", "ask", "allow"):
        raise BrokenReply(f"the decision {one_line(compact_json(decision), 40)} is not deny, ask or allow")
    for key in ("reason", "context", "message", "result"):
        if not isinstance(found.get(key, ""), str):
            raise BrokenReply(f'"{key}" must be a string')
    if not isinstance(found.get("args", {}), dict):
        raise BrokenReply('"args" must be an object')


def _check_rewrite(found: JsonObject, event: Event, *, may_rewrite: bool) -> None:
    for key in REWRITABLE.values():
        if key not in found:
            continue
        if key != REWRITABLE.get(event):
            raise BrokenReply(f'"{key}" cannot be replaced on {event}')
        if not may_rewrite:
            raise BrokenReply(f'it replaces "{key}", which needs "rewrites": true in its entry')
