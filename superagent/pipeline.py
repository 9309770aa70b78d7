"""One tool call: validate, rules, gates, question, run, observers."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import NamedTuple

from superagent.core.console import Console, ToolFinished, ToolStarted, activity
from superagent.core.errors import SuperagentError, did_you_mean, explain
from superagent.core.host import Host
from superagent.core.text import JsonObject, clean, cut_middle
from superagent.core.tool import MAX_RESULT_CHARACTERS, Access, Tool, ToolError, ToolResult
from superagent.documents.schemas import argument_problem
from superagent.hooks.engine.selection import Selector
from superagent.hooks.events import Event, EventContext, Verdict
from superagent.hooks.hub import HookHub
from superagent.permissions.approval import Approver
from superagent.permissions.modes import Mode
from superagent.permissions.policy import PermissionDecision, Permissions

# Handlers see more than the model will, so that the final cut cannot split a secret before it is masked.
MAX_OBSERVED_CHARACTERS = 4 * MAX_RESULT_CHARACTERS


class CallResult(NamedTuple):
    text: str
    is_error: bool = False
    diff: str = ""
    context: str = ""  # What hooks add for the model.
    halt: bool = False


class Pipeline:
    def __init__(
        self,
        hooks: HookHub,
        permissions: Permissions,
        approver: Approver,
        host: Host,
        console: Console,
        selector: Selector | None = None,
    ) -> None:
        self.hooks, self.permissions, self.approver = hooks, permissions, approver
        self._host, self._console = host, console
        self.selector = selector  # A sub-agent's own handlers.
        self.tools: list[Tool] = []
        self._by_name: dict[str, Tool] = {}

    def offer(self, tools: Iterable[Tool]) -> None:
        self.tools = list(tools)
        aliases = {alias: tool for tool in reversed(self.tools) for alias in tool.aliases}
        self._by_name = aliases | {tool.name: tool for tool in self.tools}

    async def call(
        self, name: str, args: JsonObject, call_id: str = "", *, problem: str = "", quiet: bool = False
    ) -> CallResult:
        """Every failure is a result, but for a guard that cannot be loaded where nobody attends."""
        tool = self._by_name.get(name)
        if tool is None:
            problem = f'There is no tool "{name}".{did_you_mean(name, (each.name for each in self.tools))}'
        else:
            args = {tool.argument_aliases.get(key, key): value for key, value in args.items()}
            problem = problem or self._refusal(tool, args)
        if tool is None or problem:
            verdict = Verdict({"args": args}, "deny", problem)
        else:
            occurrence = self._occurrence(Event.PRE_TOOL, tool, call_id, {"args": args})
            verdict = await self.hooks.fire(
                occurrence, lambda rewritten: self._refusal(tool, rewritten), self.selector
            )
        if not quiet:
            self._console.show(ToolStarted(call_id, name, verdict.fields["args"]))
        result = await self._carry_out(tool, verdict, call_id)
        if not quiet:
            self._console.show(ToolFinished(call_id, name, result.text, result.is_error, result.diff))
        return result

    def _refusal(self, tool: Tool, args: JsonObject) -> str:
        if problem := argument_problem(tool.parameters, args):
            return f"Invalid arguments for {tool.name}. {problem}"
        try:
            ruling = self.permissions.judge(tool, args)
        except (ToolError, OSError, ValueError) as error:
            return f"Invalid arguments for {tool.name}. {error}"
        return ruling.reason if ruling.outcome == "deny" else ""

    async def _carry_out(self, tool: Tool | None, gates: Verdict, call_id: str) -> CallResult:
        args = gates.fields["args"]
        if tool is None or gates.decision == "deny":
            return CallResult(gates.reason, True, context=gates.context, halt=gates.halt)
        question = _question(self.permissions.judge(tool, args), gates)
        if question and (refusal := await self.approver.approve_call(tool, args, question)):
            return CallResult(refusal, True, context=gates.context)
        result = await self._run(tool, args)
        text = cut_middle(clean(result.text), MAX_OBSERVED_CHARACTERS)
        fields = {"args": args, "result": text, "isError": result.is_error}
        occurrence = self._occurrence(Event.POST_TOOL, tool, call_id, fields, result.details)
        after = await self.hooks.fire(occurrence, selector=self.selector)
        final = after.fields["result"]
        # No redactor sees the diff, and its lines may hold a secret.
        shows_diff = result.diff and final == text and not self._has_redactor(occurrence)
        return CallResult(
            cut_middle(final, MAX_RESULT_CHARACTERS),
            result.is_error,
            result.diff if shows_diff else "",
            "\n\n".join(filter(None, (gates.context, after.context))),
            gates.halt or after.halt,
        )

    def _has_redactor(self, occurrence: EventContext) -> bool:
        return any(each.is_redactor for each in (self.selector or self.hooks.selector).candidates(occurrence))

    async def _run(self, tool: Tool, args: JsonObject) -> ToolResult:
        # Outside bypass, an edit to a hook's files gets here only with the user's word.
        approved = tool.access is Access.EDIT and self.permissions.mode != Mode.BYPASS
        accepting = self.hooks.accepting_edit(args[tool.path_argument]) if approved else nullcontext()
        try:
            with activity(self._console, tool.name), accepting:
                return await tool.run(args)
        except SuperagentError as error:
            return ToolResult(str(error), is_error=True)
        except OSError as error:
            return ToolResult(explain(error), is_error=True)
        except Exception as error:  # The conversation must go on, whatever a tool does.
            return ToolResult(f"{tool.name} failed: {type(error).__name__}: {error}", is_error=True)

    def _occurrence(
        self, event: Event, tool: Tool, call_id: str, fields: JsonObject, details: JsonObject | None = None
    ) -> EventContext:
        names, project = (tool.name, *tool.aliases), self.hooks.catalog.project
        return EventContext(
            event, {"toolName": tool.name} | fields, project, self._host, names, call_id, details or {}
        )


def _question(ruling: PermissionDecision, gates: Verdict) -> PermissionDecision | None:
    if gates.decision == "ask":
        # No rule answers a hook's question, so none is offered.
        return PermissionDecision(
            "ask", f"{gates.reason}\n{ruling.reason}" if ruling.firm else gates.reason, firm=True
        )
    if ruling.outcome == "allow" or (gates.decision == "allow" and not ruling.firm):
        return None
    return ruling
