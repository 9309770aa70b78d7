"""Reads what a Claude Code hook printed into a reply."""

import json
from collections.abc import Iterable
from typing import Any

from superagent.core.text import JsonObject, as_text, clean_json, join_lines, one_line
from superagent.documents import is_too_deep
from superagent.hooks.event_table import GATED, Event
from superagent.hooks.events import Decision, EventContext, Reply
from superagent.hooks.formats.claude.payloads import payload_of
from superagent.hooks.formats.claude.reply_keys import TEXT_KEYS, StrayKey, stray_keys
from superagent.hooks.formats.claude.tool_names import native_args
from superagent.hooks.formats.claude.tool_responses import result_text
from superagent.hooks.printed import MAX_UNPARSED, BrokenReply, Printed
from superagent.hooks.verdict_forms import SPECIFIC

# Nothing can resume a deferred call here, so the user is asked.
_DECISIONS: dict[str, Decision] = {
    "deny": "deny",
    "block": "deny",
    "ask": "ask",
    "defer": "ask",
    "allow": "allow",
    "approve": "allow",
}
_OBJECTIONS = ("deny", "ask")
_STDOUT_IS_CONTEXT = (Event.SESSION_START, Event.USER_PROMPT)
_REPLY_KEYS = frozenset(("decision", "permissionDecision", SPECIFIC, "continue"))


def read_output(stdout: str, context: EventContext, *, reads_context: bool) -> Reply:
    """Return the reply on stdout, or raise BrokenReply. With `reads_context`, a `context` key counts too."""
    stdout = stdout.removeprefix("\ufeff").strip()
    if not stdout:
        return Reply()
    printed = Printed(stdout, context.payload, sent=lambda: payload_of(context))
    objection = None
    if context.event is not Event.SESSION_START:
        objection = printed.objection(is_guard=context.event in GATED)
    try:
        reply = _read_claude_form(stdout, printed, context, reads_context=reads_context)
    except BrokenReply as error:
        if objection is None:
            raise
        return Reply(decision=objection.decision, reason=objection.reason, warning=f"In its reply, {error}.")

    # It may be in another agent's form, or beside a weaker verdict.
    if objection and reply.decision not in ("deny", objection.decision) and not reply.halt:
        return Reply(decision=objection.decision, reason=objection.reason)
    if context.event in GATED and reply == Reply():
        return Reply(warning=printed.near_verdict())
    return reply


def _read_claude_form(stdout: str, printed: Printed, context: EventContext, *, reads_context: bool) -> Reply:
    output = parse_object(stdout)
    if output is not None:
        reply = _read_reply(output, context)
        if reads_context:
            return reply._replace(context=join_lines(reply.context, _text(output, "context")))
        return reply

    if context.event is not Event.SESSION_START:
        protection = _find_protection(printed, context)
        if protection is not None:
            return protection
    for block in printed.unparsed:
        meant_as_reply = block.starts_line and block.keys & {"decision", SPECIFIC}
        if meant_as_reply or block.keys & {"updatedInput", "updatedToolOutput"}:
            raise BrokenReply(f"{one_line(block.text, 80)} is not one JSON object")
    if stdout.startswith("{") and any(_REPLY_KEYS & each.value.keys() for each in printed.objects):
        raise BrokenReply(f"{one_line(stdout, 80)} is not one JSON object")
    if context.event in _STDOUT_IS_CONTEXT:
        return Reply(context=stdout)
    return Reply()


def parse_object(text: str) -> JsonObject | None:
    """Return the JSON object that makes up the whole text, or None."""
    if not text.startswith("{"):
        return None
    try:
        value = json.loads(text)
        if is_too_deep(value):
            return None
        return dict(clean_json(value))
    except (ValueError, RecursionError):
        return None


def _find_protection(printed: Printed, context: EventContext) -> Reply | None:
    """Find a "no" or a redaction among other output. Claude Code would drop it, but it should survive."""
    found = None
    last_error = None
    for each in printed.objects[-MAX_UNPARSED:]:
        try:
            reply = _read_reply(each.value, context)
        except BrokenReply as error:
            last_error = error
            continue
        if reply.decision == "deny" or reply.halt:
            return reply
        if reply.decision == "ask" or (reply.rewrite is not None and context.event is Event.POST_TOOL):
            found = reply
        elif reply.rewrite is not None:
            last_error = BrokenReply('"updatedInput" counts only when the reply is all that is printed')
    if found is None and last_error and context.event is Event.PRE_TOOL:
        raise last_error
    return found


def _read_reply(output: JsonObject, context: EventContext) -> Reply:
    specific = output.get(SPECIFIC) or {}
    if not isinstance(specific, dict):
        raise BrokenReply(f'"{SPECIFIC}" must be an object')
    if context.event is Event.PERMISSION_REQUEST and isinstance(specific.get("decision"), dict):
        return _read_permission_answer(output, specific["decision"], context)
    reply = Reply(
        decision=_strongest_decision(output, specific),
        reason=_text(specific, "permissionDecisionReason") or _text(output, "reason"),
        rewrite=_read_rewrite(specific, context),
        context=_text(specific, "additionalContext"),
        message=_text(output, "systemMessage"),
    )
    if context.event is Event.PERMISSION_REQUEST and reply.decision == "allow":
        reply = reply._replace(decision=None)  # Claude Code takes only a `behavior` for a yes here.
    if reply.decision in _OBJECTIONS and not reply.reason:
        reply = reply._replace(reason=reply.message, message="")
    if output.get("continue") is False:
        reply = _halting(reply, _text(output, "stopReason"), context.event)
    elif context.event is Event.STOP and reply.context and reply.decision != "deny":
        # The model can only read this context if it is sent back to work.
        reply = reply._replace(decision="deny", reason=reply.context, context="")
    return _report_stray_keys(reply, stray_keys(output, specific), context.event)


def _read_permission_answer(output: JsonObject, answer: JsonObject, context: EventContext) -> Reply:
    decision = _read_decision(answer, "behavior")
    if decision is None:
        raise BrokenReply('"decision" needs a "behavior" of allow or deny')
    reply = Reply(decision=decision, reason=_text(answer, "message"), message=_text(output, "systemMessage"))
    if decision == "deny":
        return reply._replace(halt=answer.get("interrupt") is True)
    if _new_args(answer.get("updatedInput"), context) is not None:
        # It approves other arguments than those that the gates have passed.
        return Reply(warning='"updatedInput" has no effect on PermissionRequest. Rewrite on PreToolUse.')
    return reply


def _halting(reply: Reply, stop_reason: str, event: Event) -> Reply:
    reply = reply._replace(halt=True, reason=stop_reason or reply.reason)
    if event in (Event.POST_TOOL, Event.STOP):
        # The turn ends, so the reason is for the user and not for the model.
        return reply._replace(decision=None, message=join_lines(reply.message, reply.reason))
    return reply


def _report_stray_keys(reply: Reply, strays: Iterable[StrayKey], event: Event) -> Reply:
    """Fail on a stray key, or only mention it where a failure would undo an objection or a redaction."""
    is_redaction = event is Event.POST_TOOL and reply.rewrite is not None
    protects = reply.decision in _OBJECTIONS or reply.halt or is_redaction
    for stray in strays:
        if not protects and stray.intended not in TEXT_KEYS:
            raise BrokenReply(stray.problem)
        reply = reply._replace(message=f"{reply.message}\nIn its reply, {stray.problem}.".strip())
    return reply


def _strongest_decision(output: JsonObject, specific: JsonObject) -> Decision | None:
    decisions = {_read_decision(specific, "permissionDecision"), _read_decision(output, "decision")}
    if "deny" in decisions:
        return "deny"
    if "ask" in decisions:
        return "ask"
    if _approves(output, specific):
        return "allow"
    return None


def _approves(output: JsonObject, specific: JsonObject) -> bool:
    # A loosely worded "no" is honoured, but only what Claude Code takes for "yes" may skip a question.
    if output.get("decision") == "approve":
        return True
    return specific.get("permissionDecision") == "allow" and specific.get("hookEventName") == "PreToolUse"


def _read_decision(table: JsonObject, key: str) -> Decision | None:
    word = _text(table, key)
    if word and word not in _DECISIONS:
        raise BrokenReply(f'"{key}" is "{one_line(word, 40)}", not one of {", ".join(_DECISIONS)}')
    return _DECISIONS.get(word)


def _text(table: JsonObject, key: str) -> str:
    # A value of the wrong type must not cost the reply its decision.
    return as_text(table.get(key))


def _read_rewrite(specific: JsonObject, context: EventContext) -> Any:
    """Return the new arguments or result, or None if the reply changes neither."""
    if context.event is Event.PRE_TOOL:
        return _new_args(specific.get("updatedInput"), context)
    if context.event is Event.POST_TOOL:
        return _new_result(specific.get("updatedToolOutput"), context)
    return None


def _new_args(updated: Any, context: EventContext) -> JsonObject | None:
    if updated is None:
        return None
    if not isinstance(updated, dict):
        raise BrokenReply('"updatedInput" must be an object')
    if updated == payload_of(context)["tool_input"]:
        return None
    return native_args(context.names[0], updated)


def _new_result(updated: Any, context: EventContext) -> str | None:
    if updated is None or updated == payload_of(context).get("tool_response"):
        return None
    return result_text(updated)
