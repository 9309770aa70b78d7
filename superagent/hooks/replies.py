"""The native dialect: one JSON payload in, an exit code and perhaps a JSON reply out."""

import os
import re
from collections.abc import Callable

from superagent.core.text import JsonObject
from superagent.hooks.definitions import Action, Handler, Program, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Reply
from superagent.system.processes import ProcessResult

DENY_EXIT_CODE = 2
SENDS_NATIVE_PAYLOAD = True  # As a dialect, this module gives its handlers the derived fields.

# How Python, dash and Perl begin when the script that they are to run is not there.
_NO_SCRIPT = (
    r"\S+: can't open file '(.+)': \[Errno 2\]"
    r"|\S+: 0: (?:cannot|Can't) open (.+?)(?:: No such file|$)"
    r'|Can\'t open perl script "(.+)": No such file'
)


def request(handler: Handler, context: EventContext) -> Request:
    return Request(
        kind="event",
        name=context.event.value,
        input=context.payload,
        host=context.host,
        is_gate=handler.is_gate,
        is_private=handler.is_redactor,
    )


def reply(
    handler: Handler,
    context: EventContext,
    run: ProcessResult,
    *,
    undeclared: bool = False,
    sent: Callable[[], JsonObject] | None = None,
) -> Reply:
    """Read a handler's exit code and output.

    `undeclared` is for a format that cannot declare rewrites, and `sent` for one with a payload of its own.
    """
    if run.failure:
        failed = Reply(failure=f"it {run.failure}", reason=run.stderr.strip())
        return denial_before_failure(handler, context, run) or failed
    printed = _read_stdout(handler, context, run.stdout, undeclared=undeclared, sent=sent)
    if run.exit_code == 0:
        return with_stderr_warning(printed, handler, context, run)

    failure = missing_script(handler.action, run)
    if failure:
        return Reply(failure=failure)
    reason = printed.reason or run.stderr.strip()
    if run.exit_code == DENY_EXIT_CODE or printed.decision == "deny":
        return Reply(decision="deny", reason=reason, context=printed.context, message=printed.message)
    return Reply(failure=f"it {run.ending}", reason=reason)


def _read_stdout(
    handler: Handler,
    context: EventContext,
    stdout: str,
    *,
    undeclared: bool,
    sent: Callable[[], JsonObject] | None,
) -> Reply:
    if not stdout:
        return Reply()
    # Most handlers print nothing, so start-up does not pay for the reader's patterns.
    from superagent.hooks.native_output import read_reply
    from superagent.hooks.printed import BrokenReply

    may_rewrite = handler.rewrites or undeclared
    try:
        return read_reply(stdout, context, may_rewrite=may_rewrite, is_rewriter=handler.rewrites, sent=sent)
    except BrokenReply as error:
        return Reply(failure="its reply is broken", failure_detail=str(error))


def denial_before_failure(handler: Handler, context: EventContext, run: ProcessResult) -> Reply | None:
    """Return the denial that a gate printed before it hung or overflowed, where a failure would only warn."""
    if not handler.is_gate or handler.fails_closed:
        return None
    from superagent.hooks.printed import BrokenReply, Printed

    try:
        objection = Printed(run.stdout, context.payload).objection(is_guard=True)
    except BrokenReply:
        return None
    if objection is None or objection.decision != "deny":
        return None
    return Reply(decision="deny", reason=objection.reason)


def with_stderr_warning(reply: Reply, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
    """Add a warning if a handler that gave no verdict printed one on stderr."""
    can_decide = handler.is_gate or handler.is_redactor or handler.event is Event.STOP
    if not can_decide or reply.decision or reply.failure or reply.rewrite is not None:
        return reply
    if "{" not in run.stderr:
        return reply
    from superagent.hooks.printed import BrokenReply, Printed

    printed = Printed(run.stderr, context.payload)
    try:
        has_verdict = printed.objection(is_guard=False) is not None
    except BrokenReply:
        return reply
    has_rewrite = handler.is_redactor and any(each.value.keys() == {"result"} for each in printed.objects)
    if has_verdict or has_rewrite:
        return reply._replace(warning="The reply went to stderr, so it was ignored. Print it on stdout.")
    return reply


def missing_script(action: Action, run: ProcessResult) -> str:
    """Return the failure if a missing script ended the run. Python and dash exit 2 then, like a denial."""
    if not isinstance(action, Program):
        return ""
    for path in action.scripts:
        if not path.exists() and path.name in run.stderr:
            return f"its script {path} is missing"
    # The path may come from a variable that only the shell knows.
    complaint = re.match(_NO_SCRIPT, run.stderr, re.MULTILINE)
    if complaint:
        name = complaint[1] or complaint[2] or complaint[3]
        if not os.path.exists(action.cwd / name):
            return f"its script {name} is missing"
    return ""
