"""Merges the handlers' replies, in their fixed order, into one verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from superagent.core.console import Note
from superagent.core.text import JsonObject, cut_middle
from superagent.hooks.definitions import Handler
from superagent.hooks.event_table import Event
from superagent.hooks.events import MAX_STOP_RETRIES, Decision, EventContext, Reply, Verdict
from superagent.hooks.programs import THIRD_LEVEL
from superagent.system.processes import INTERRUPTED, ProcessResult

MAX_REASON_CHARACTERS = 4_000

WITHHELD = "The tool ran, but its result is withheld."
STOP_RETRIES_EXHAUSTED = f"Stopping, as the agent was sent back {MAX_STOP_RETRIES} times in a row."
INTERRUPTED_FAILURE = f"it {INTERRUPTED}"

_STRONGEST_FIRST: tuple[Decision, ...] = ("deny", "ask", "allow")
# Blank lines, Node's own stack frames and its sign-off bury the one line that tells the cause.
_CRASH_NOISE = re.compile(r"^(?:[ \t]*|[ \t]+at .*\bnode:.*|Node\.js v[\d.]+)(?:\n|\Z)", re.MULTILINE)


class HandlerResult(NamedTuple):
    handler: Handler
    occurrence: EventContext  # As this handler saw it.
    run: ProcessResult
    reply: Reply

    @property
    def decision(self) -> Decision | None:
        """What the reply comes to, given what this handler may decide."""
        if self.reply.failure:
            return "deny" if self.handler.is_gate and self.handler.fails_closed else None
        if self.handler.is_gate:
            return self.reply.decision
        sends_back = self.handler.event is Event.STOP and not self.handler.is_async
        return "deny" if sends_back and self.reply.decision == "deny" else None

    @property
    def withholds(self) -> bool:
        return self.handler.is_redactor and bool(self.reply.failure or self.reply.decision == "deny")

    @property
    def sentence(self) -> str:
        handler, reply = self.handler, self.reply
        who = f'Hook "{handler.hook}"' + (f" ({handler.name})" if handler.name != handler.hook else "")
        # A redactor that crashes may print the very text that it was to hide.
        why = "" if handler.is_redactor else cut_middle(reply.reason, MAX_REASON_CHARACTERS)
        if reply.failure:
            failure = reply.without_output().failure if handler.is_redactor else reply.full_failure
            return f"{who} could not run on {handler.event}: {failure}.\n{_CRASH_NOISE.sub('', why)}".rstrip()
        verb = {"deny": "denied this", "ask": "wants your approval"}.get(reply.decision or "", "allowed this")
        if not handler.is_gate and not handler.is_redactor:
            verb = "sends the agent back to work" if self.decision else f"objects on {handler.event}"
        return f"{who} {verb}: {why}" if why else f"{who} {verb}."


def merge(answers: Sequence[HandlerResult], fields: JsonObject) -> Verdict:
    decisions = {answer.decision for answer in answers}
    decision = next((each for each in _STRONGEST_FIRST if each in decisions), None)
    reasons = (answer.sentence for answer in answers if decision and answer.decision == decision)
    contexts = (
        f'[Context from the hook "{answer.handler.hook}"]\n{answer.reply.context}'
        for answer in answers
        if answer.reply.context
    )
    halt = any(answer.reply.halt for answer in answers)
    return Verdict(
        fields, decision, "\n".join(dict.fromkeys(reasons)), "\n\n".join(dict.fromkeys(contexts)), halt
    )


def notes(answer: HandlerResult) -> Iterator[Note]:
    """What the user hears of an answer, apart from the verdict."""
    if answer.reply.failure == INTERRUPTED_FAILURE:  # Whoever interrupted it knows.
        return
    if answer.reply.message and not answer.handler.is_async:
        yield Note(f"{answer.handler.hook}: {answer.reply.message}")
    if answer.reply.receipt:
        yield Note(answer.reply.receipt)
    if THIRD_LEVEL in answer.run.stderr and THIRD_LEVEL not in answer.reply.reason:
        nesting = f"starts Superagent, which runs it again; {THIRD_LEVEL}. Pass --no-hooks there."
        yield Note(f'Hook "{answer.handler.hook}" {nesting}', "warning")
    if answer.decision is None and (answer.reply.failure or answer.reply.decision == "deny"):
        yield Note(answer.sentence, "warning")
