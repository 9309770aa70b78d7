"""Gives recorded calls to a hook's `pre_tool` gates. No call is run, and nothing is shown or journalled."""

from collections.abc import Sequence
from dataclasses import replace

from superagent.authoring.backtest.ledger import Finding
from superagent.authoring.backtest.transcripts import RecordedCall
from superagent.authoring.dry_run import DryRunSession, describe_crash
from superagent.core.console import Choice, Notice, Output
from superagent.core.errors import SuperagentError
from superagent.core.project import Project
from superagent.core.text import JsonObject, clean, join_lines
from superagent.export.outside import ExternalHost
from superagent.hooks.definitions import Handler, Hook
from superagent.hooks.engine.engine import Engine
from superagent.hooks.engine.journal import Journal
from superagent.hooks.engine.selection import Selector
from superagent.hooks.engine.verdicts import HandlerResult
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict

SESSION_ID = "backtest"


def gates_of(hook: Hook) -> list[Handler]:
    """Return the hook's `pre_tool` gates. Raises SuperagentError if it has none."""
    gates = [handler for handler in hook.handlers if handler.event is Event.PRE_TOOL and handler.is_gate]
    if not gates:
        raise SuperagentError(
            f'Hook "{hook.name}" has no rule and no pre_tool gate, so there is nothing to back-test. '
            f"To run its cases: superagent ih test {hook.name}"
        )
    return gates


class Judge:
    """Judges one call at a time. Several judges can share a session."""

    def __init__(self, session: DryRunSession, gates: Sequence[Handler]) -> None:
        self._project = session.hub.project
        self._projects = {"": self._project}  # By the folder where the agent worked.
        self._aliases = {name: names for names in session.tools for name in names}
        journal = _NoJournal(self._project, _NoConsole())
        self._engine = _CollectingEngine(session, journal)
        self._host = ExternalHost(session.hub.system_one, session_id=SESSION_ID)
        self._selector = Selector(gates, journal)
        self._subagent_host = self._host._replace(subagent="sub-agent")
        self._subagent_selector = Selector([gate for gate in gates if gate.subagents], journal)

    async def judge(self, call: RecordedCall, derived: JsonObject | None) -> Finding | None:
        """Return None for a call that the gates let pass."""
        host = self._host
        selector = self._selector
        if call.by_subagent:
            host = self._subagent_host
            selector = self._subagent_selector
        names = self._aliases.get(call.name, (call.name,))
        if call.agent_name and call.agent_name not in names:
            names = (*names, call.agent_name)
        fields = {"toolName": names[0], "args": call.args}
        context = EventContext(Event.PRE_TOOL, fields, self._project_at(call.folder), host, names)
        if derived is not None and names[0] == call.name:  # The reader does not know tools' aliases.
            context.use_derived_fields(derived)

        results, verdict = await self._engine.run_gates(selector, context)
        for result in results:
            failure = result.reply.full_failure or describe_crash(result.handler.action, result.run)
            if failure:
                return Finding("failed", _failure_reason(failure, result), names[0], call.args)
        if verdict.decision == "deny" or verdict.decision == "ask":
            reasons = [
                result.reply.reason.strip() for result in results if result.decision == verdict.decision
            ]
            if not reasons:  # The engine itself refused, as it does when two gates rewrite.
                reasons = [verdict.reason]
            return Finding(verdict.decision, clean(join_lines(*dict.fromkeys(reasons))), names[0], call.args)
        return None

    def _project_at(self, folder: str) -> Project:
        if folder not in self._projects:
            self._projects[folder] = replace(self._project, start=self._project.root / folder)
        return self._projects[folder]


def _failure_reason(failure: str, result: HandlerResult) -> str:
    """Name the failure with the line of stderr that most likely tells its cause."""
    lines = [line.strip() for line in result.run.stderr.splitlines() if line.strip()]
    errors = [line for line in lines if "Error" in line]
    telling = errors or lines
    if not telling:
        return clean(failure)
    return clean(f"{failure}: {telling[-1]}")


class _CollectingEngine(Engine):
    def __init__(self, session: DryRunSession, journal: Journal) -> None:
        super().__init__(session.runners, journal, _NoConsole())
        self._results: list[HandlerResult] = []

    async def run_gates(
        self, selector: Selector, context: EventContext
    ) -> tuple[list[HandlerResult], Verdict]:
        candidates = selector.candidates(context)
        if len(candidates) == 1:  # There is nothing to order or merge, and skipping that is faster.
            if not await selector.matching(candidates, context):
                return [], Verdict(context.fields)
            result = await self.ask(candidates[0], context)
            return [result], Verdict(context.fields, result.decision)
        self._results = []
        verdict = await self.fire(selector, context)
        return self._results, verdict

    def record(self, result: HandlerResult) -> None:
        self._results.append(result)


class _NoJournal(Journal):
    def skipped(self, context: EventContext, skips: str) -> None:
        """Do nothing, since the journal is for real runs only."""


class _NoConsole:
    interactive = False

    def show(self, notice: Notice) -> None:
        """Do nothing, since thousands of calls would each have their notices."""

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> None:
        return None

    async def choose(self, question: str, choices: Sequence[Choice], detail: Output | None = None) -> None:
        return None

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> None:
        return None
