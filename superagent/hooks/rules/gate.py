"""A hook's `rules` as one `pre_tool` gate, which starts no process."""

from collections.abc import Sequence
from typing import NamedTuple

from superagent.core.text import JsonObject, compact_json, count, join_lines
from superagent.hooks.definitions import Handler, Predicate, Request
from superagent.hooks.event_table import Event
from superagent.hooks.events import Decision, EventContext, Reply
from superagent.hooks.rules.matcher import RuleMatcher
from superagent.permissions.rules import Rule
from superagent.system.processes import ProcessResult

HANDLER_NAME = "rules"
DECISIONS: tuple[Decision, ...] = ("deny", "ask", "allow")  # The strongest comes first.


class RuleEntry(NamedTuple):
    decision: Decision
    rule: Rule
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.decision} {self.rule}"

    def as_json(self) -> JsonObject:
        """Return the entry as hook.json holds it."""
        entry: JsonObject = {self.decision: str(self.rule)}
        if self.reason:
            entry["reason"] = self.reason
        return entry


class RuleGate:
    """The action and the dialect of that gate.

    The rules share one handler so that several `allow` rules can cover one shell line between them,
    and so that a call which matches none leaves one skip in the journal.
    """

    def __init__(self, entries: Sequence[RuleEntry]) -> None:
        self.entries = tuple(entries)
        self._text = ", ".join(str(entry) for entry in entries)
        self._memo_key = f"rules {id(self)}"
        self._matchers: dict[Decision, RuleMatcher] = {}
        for decision in DECISIONS:
            rules = [entry.rule for entry in entries if entry.decision == decision]
            if rules:
                self._matchers[decision] = RuleMatcher(rules)

    def __str__(self) -> str:
        return self._text

    def summary(self) -> str:
        """Count the rules, as in "3 rules (2 deny, 1 allow)"."""
        decisions = [entry.decision for entry in self.entries]
        counts = [f"{decisions.count(decision):,} {decision}" for decision in self._matchers]
        return f"{count(len(decisions), 'rule')} ({', '.join(counts)})"

    def as_handler(self, hook: str) -> Handler:
        predicate = Predicate(
            label="a call that one of its rules matches",
            test=lambda context: bool(self._deciding(context)),
            rules=tuple(entry.rule for entry in self.entries),
        )
        return Handler(
            hook=hook,
            name=HANDLER_NAME,
            event=Event.PRE_TOOL,
            action=self,
            dialect=self,
            matches=(predicate,),
            subagents=True,
        )

    def request(self, handler: Handler, context: EventContext) -> Request:
        reply = self._reply(context)
        rules = [str(entry.rule) for entry in self._deciding(context)]
        answer = {"decision": reply.decision, "reason": reply.reason, "rules": rules}
        return Request(kind="event", name=context.event.value, input=answer, host=context.host)

    async def run(self, request: Request) -> ProcessResult:
        """Print the answer as a program would, for `ih log`, `dev` and `test`. It is known already."""
        return ProcessResult(exit_code=0, stdout=compact_json(request.input))

    def reply(self, handler: Handler, context: EventContext, run: ProcessResult) -> Reply:
        return self._reply(context)

    def _reply(self, context: EventContext) -> Reply:
        deciding = self._deciding(context)
        if not deciding:
            return Reply()
        reasons = dict.fromkeys(entry.reason or f"It matches the rule {entry.rule}." for entry in deciding)
        return Reply(decision=deciding[0].decision, reason=join_lines(*reasons))

    def _deciding(self, context: EventContext) -> list[RuleEntry]:
        """Return the matching entries that have the strongest decision."""
        if self._memo_key not in context.memo:
            context.memo[self._memo_key] = self._find_deciding(context)
        deciding: list[RuleEntry] = context.memo[self._memo_key]
        return deciding

    def _find_deciding(self, context: EventContext) -> list[RuleEntry]:
        for decision, matcher in self._matchers.items():
            find_rules = matcher.touching
            if decision == "allow":
                find_rules = matcher.covering
            rules = find_rules(context)
            if rules:
                return [entry for entry in self.entries if entry.decision == decision and entry.rule in rules]
        return []
