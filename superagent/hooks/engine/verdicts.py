"""Merges the handlers' replies, in their fixed order, into one verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from superagent.core.console import Note
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, cut_middle, join_lines
from superagent.hooks.definitions import Handler
from superagent.hooks.event_table import Event
from superagent.hooks.events import (
    MAX_CLAUDE_STOP_RETRIES,
    MAX_STOP_RETRIES,
    Decision,
    EventContext,
    Reply,
    Verdict,
)
from superagent.hooks.programs import THIRD_LEVEL
from superagent.system.processes import ProcessResult

MAX_REASON_CHARACTERS = 4_000

WITHHELD = "The tool ran, but its result is withheld."

_STRONGEST_FIRST: tuple[Decision, ...] = ("deny", "ask", "allow")
# These lines bury the one line that tells the cause of a crash.
_CRASH_NOISE = lazy_regex(
    r"""
    ^(?: [ \t]*                     # A blank line.
       | [ \t]+ at[ ] .*\bnode:.*   # One of Node's own stack frames.
       | Node\.js[ ]v[\d.]+         # Node's last line.
    )(?:\n|\Z)
    """,
    re.MULTILINE | re.VERBOSE,
)
_MISSING_PACKAGE = lazy_regex(r"No module named|Cannot find (?:package|module) '[^./]")


class HandlerResult(NamedTuple):
    """One handler's run on one event, and its reply."""

    handler: Handler
    context: EventContext  # As this handler saw it.
    run: ProcessResult
    reply: Reply

    @property
    def decision(self) -> Decision | None:
        """What the reply amounts to, given what this handler may decide."""
        handler = self.handler
        if self.reply.failure:
            if handler.is_gate and (handler.fails_closed or self.reply.blocks):
                return "deny"
            return None
        if handler.is_gate:
            return self.reply.decision
        can_refuse = handler.event is Event.STOP or (
            handler.event is Event.PRE_COMPACT and handler.claude_rules
        )
        if can_refuse and not handler.is_async and self.reply.decision == "deny":
            return "deny"
        return None

    @property
    def failed_or_denied(self) -> bool:
        return bool(self.reply.failure) or self.reply.decision == "deny"

    @property
    def withholds(self) -> bool:
        """Whether the tool's result must be hidden, because this redactor did not pass it."""
        return self.handler.is_redactor and self.failed_or_denied

    @property
    def for_model(self) -> str:
        """Its context, after its objection to a tool's result, which comes too late to block anything."""
        reply = self.reply
        objects = self.handler.event is Event.POST_TOOL and reply.decision == "deny"
        if not objects or self.handler.is_redactor:
            return reply.context
        if not reply.reason:
            return join_lines(self.sentence, reply.context)
        if reply.reason in reply.context:
            return reply.context
        return join_lines(cut_middle(reply.reason, MAX_REASON_CHARACTERS), reply.context)

    @property
    def sentence(self) -> str:
        """What happened, for the user and the model."""
        reply = self.reply
        if self.handler.is_redactor:
            # A redactor that crashes may print the very text that it was to hide.
            reply = reply.without_output()
        subject = _describe(self.handler)
        reason = cut_middle(reply.reason, MAX_REASON_CHARACTERS)
        if reply.failure:
            headline = f"{subject} could not run on {self.handler.event}: {reply.full_failure}."
            sentence = f"{headline}\n{_CRASH_NOISE.sub('', reason)}".rstrip()
            if _MISSING_PACKAGE.search(reason):  # As after a pull, or in a new worktree.
                sentence += "\nIf the hook declares this package, install it with: superagent ih sync"
            return sentence
        if reason:
            return f"{subject} {self._verb()}: {reason}"
        return f"{subject} {self._verb()}."

    def _verb(self) -> str:
        if not self.handler.is_gate and not self.handler.is_redactor:
            if self.decision and self.handler.event is Event.PRE_COMPACT:
                return "blocks the compaction"
            if self.decision:
                return "sends the agent back to work"
            return f"objects on {self.handler.event}"
        if self.reply.decision == "deny":
            return "denied this"
        if self.reply.decision == "ask":
            return "wants your approval"
        return "allowed this"


def stop_retries_exhausted(limit: int) -> str:
    return f"Stopping, as the agent was sent back {limit} times in a row."


def _describe(handler: Handler) -> str:
    if handler.name == handler.hook:
        return f'Hook "{handler.hook}"'
    return f'Hook "{handler.hook}" ({handler.name})'


def merge(results: Sequence[HandlerResult], fields: JsonObject) -> Verdict:
    """Take the strongest decision with its reasons, and every handler's context."""
    decision = _strongest_decision(results)
    reasons = []
    contexts = []
    for result in results:
        if decision and result.decision == decision:
            reasons.append(result.sentence)
        if result.for_model:
            contexts.append(labelled_context(result.handler, result.for_model))
    return Verdict(
        fields=fields,
        decision=decision,
        reason="\n".join(dict.fromkeys(reasons)),
        context="\n\n".join(dict.fromkeys(contexts)),
        halt=any(result.reply.halt for result in results),
        stop_limits=frozenset(_stop_limit(result.handler) for result in results if result.decision == "deny"),
    )


def labelled_context(handler: Handler, text: str) -> str:
    return f'[Context from the hook "{handler.hook}"]\n{text}'


def _stop_limit(handler: Handler) -> int:
    if handler.claude_rules:
        return MAX_CLAUDE_STOP_RETRIES
    return MAX_STOP_RETRIES


def _strongest_decision(results: Sequence[HandlerResult]) -> Decision | None:
    decisions = {result.decision for result in results}
    for decision in _STRONGEST_FIRST:
        if decision in decisions:
            return decision
    return None


def notes(result: HandlerResult) -> Iterator[Note]:
    """Yield what the user is told about a result, apart from the verdict."""
    handler = result.handler
    reply = result.reply
    if reply.interrupted:  # Whoever interrupted it knows.
        return
    if reply.message and not handler.is_async:
        yield Note(f"{handler.hook}: {reply.message}")
    if reply.receipt:
        yield Note(reply.receipt)
    if reply.warning:
        yield Note(f"{_describe(handler)}: {reply.warning}", "warning")
    # A nested Superagent is another process, so its stderr is all that tells of the limit.
    if THIRD_LEVEL in result.run.stderr and THIRD_LEVEL not in reply.reason:
        nesting = f"starts Superagent, which runs it again; {THIRD_LEVEL}. Pass --no-hooks there."
        yield Note(f'Hook "{handler.hook}" {nesting}', "warning")
    if result.decision is None and result.failed_or_denied:
        yield Note(result.sentence, "warning")
