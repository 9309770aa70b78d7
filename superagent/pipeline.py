"""One tool call. `authorize` validates it and consults rules, gates and the user; `execute` runs it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from superagent.core.console import Note, Progress, ToolFinished, ToolStarted, activity
from superagent.core.errors import SuperagentError, did_you_mean, explain
from superagent.core.frozen import frozen
from superagent.core.host import Host
from superagent.core.messages import Image
from superagent.core.secrets import known_secrets
from superagent.core.text import JsonObject, clean, cut_middle, join_lines, join_paragraphs
from superagent.core.tool import MAX_RESULT_CHARACTERS, Access, Tool, ToolContext, ToolError, ToolResult
from superagent.documents.schemas import argument_problem
from superagent.hooks.engine.coverage import guards_reads_only, may_replace_result
from superagent.hooks.engine.selection import Selector
from superagent.hooks.event_table import Event
from superagent.hooks.events import EventContext, Verdict
from superagent.hooks.hub import HookHub
from superagent.permissions.approval import Approver
from superagent.permissions.modes import Mode
from superagent.permissions.policy import PermissionDecision
from superagent.system.crash_log import report_crash
from superagent.system.processes import Child
from superagent.tools.long_output import cut_and_save, fits_a_redactor
from superagent.tools.seen_files import note_changes_by_hooks
from superagent.tools.unknown_arguments import unknown_arguments_note

# Handlers see more than the model will, so that the final cut cannot split a secret before it is masked.
MAX_OBSERVED_CHARACTERS = 4 * MAX_RESULT_CHARACTERS
# How long an interrupt waits for the handlers that must see the output so far.
INTERRUPTED_HANDLER_SECONDS = 3


class CallResult(NamedTuple):
    text: str
    is_error: bool = False
    diff: str = ""
    context: str = ""  # What hooks add for the model.
    halt: bool = False  # A hook ends the turn.
    images: tuple[Image, ...] = ()


@frozen
class AuthorizedCall:
    tool: Tool
    args: JsonObject  # After every rewrite.
    context: ToolContext
    gates: Verdict
    note: str = ""  # For the end of the result.


class CallWatcher:
    """Is told where each call stands. Checkpoints use it, and this one does nothing."""

    def model_is_thinking(self) -> None:
        """A request is going out, so no call is running."""

    async def before_gates(self, tool: Tool) -> None:
        """The call's first handler is about to run."""

    def asking(self) -> AbstractAsyncContextManager[None]:
        """The user is asked inside this."""
        return nullcontext()

    async def before_run(self, tool: Tool, args: JsonObject) -> None:
        """The call is approved, and its tool is about to run."""


class Pipeline:
    """The tools of one agent, and the path that each of its calls takes."""

    def __init__(
        self, hooks: HookHub, approver: Approver, host: Host, selector: Selector | None = None
    ) -> None:
        self.permissions = approver.permissions
        self.selector = selector  # A sub-agent's own handlers.
        self.tools: list[Tool] = []
        self.watcher = CallWatcher()
        # Is told of each call by a model that is about to run.
        self.on_model_call: Callable[[Tool, JsonObject], Awaitable[None]] | None = None
        self._hooks = hooks
        self._approver = approver
        self._host = host
        self._console = hooks.console
        self._tools_by_name: dict[str, Tool] = {}

    def offer(self, tools: Iterable[Tool]) -> None:
        self.tools = list(tools)
        self._tools_by_name = {tool.name: tool for tool in self.tools}
        for tool in self.tools:
            for alias in tool.aliases:
                self._tools_by_name.setdefault(alias, tool)

    def only_reads(self, name: str, args: JsonObject) -> bool:
        """Return whether the call can change nothing, so that it may run beside others."""
        tool = self._tools_by_name.get(name)
        if tool is None:
            return False
        if tool.shell_argument:
            return self.permissions.is_reading_line(tool, args, hooks_guard_reads=lambda: False)
        return tool.access is Access.READ and not tool.has_effects(args)

    async def call(
        self,
        name: str,
        args: JsonObject,
        call_id: str = "",
        *,
        problem: str = "",
        quiet: bool = False,
        by_model: bool = False,
        on_interrupt: Callable[[CallResult], None] | None = None,
    ) -> CallResult:
        """Authorize a call, and execute it if it may run."""
        result = await self.authorize(name, args, call_id, problem=problem, quiet=quiet, by_model=by_model)
        if isinstance(result, AuthorizedCall):
            result = await self.execute(result, on_interrupt)
        if not quiet:
            self._console.show(ToolFinished(call_id, name, result.text, result.is_error, result.diff))
        return result

    async def authorize(
        self,
        name: str,
        args: JsonObject,
        call_id: str = "",
        *,
        problem: str = "",
        quiet: bool = False,
        by_model: bool = False,
        before_question: Callable[[JsonObject], None] | None = None,
    ) -> AuthorizedCall | CallResult:
        """Return the call as it may run, or the result that says why it may not.

        It may ask the user, so authorize one call at a time. `problem` is a fault that the caller already
        found in the arguments. It raises only when a guard cannot be loaded and nobody can be asked.
        """
        tool = self._tools_by_name.get(name)
        given = args
        is_valid = False
        if tool is None:
            hint = did_you_mean(name, (known.name for known in self.tools))
            gates = Verdict({"args": args}, "deny", f'There is no tool "{name}".{hint}')
        else:
            args = {tool.argument_aliases.get(key, key): value for key, value in given.items()}
            problem = problem or _why_invalid(tool, args)
            is_valid = not problem
            gates = await self._run_gates(tool, args, call_id, problem)
        args = gates.fields["args"]
        if not quiet:
            self._console.show(ToolStarted(call_id, name, args))
        if tool is None or not is_valid:
            return CallResult(gates.reason, is_error=True)
        if gates.decision == "deny":
            return self._denied(tool, gates, gates.reason)._replace(halt=gates.halt)

        # A deny rule may have been added while the gates ran.
        permission = self.permissions.judge(tool, args, self._hooks_guard_reads)
        if permission.outcome == "deny":
            return self._denied(tool, gates, permission.reason)

        context = self._tool_context(tool, args, call_id, by_model=by_model, quiet=quiet)
        if permission.sandboxed:
            context = replace(context, start_sandboxed=self._start_sandboxed)
        question = _question_for(permission, gates)
        if question:
            fields = {"args": args, "question": question.reason}
            event = self._event(Event.PERMISSION_REQUEST, tool, call_id, fields)
            answer = await self._hooks.fire(event, selector=self.selector)
            gates = gates._replace(context=join_paragraphs(gates.context, answer.context))
            if answer.decision == "deny":
                return self._denied(tool, gates, answer.reason)._replace(halt=answer.halt)
            if answer.decision == "allow" and not question.firm:
                question = None
        if question:
            if before_question:
                before_question(args)
            async with self.watcher.asking():
                refusal = await self._approver.approve_call(tool, args, context, question, self._check_prompt)
            if refusal:
                return self._denied(tool, gates, refusal)
        if by_model and self.on_model_call:
            await self.on_model_call(tool, args)
        note = unknown_arguments_note(tool, given, by_model=by_model)
        return AuthorizedCall(tool, args, context, gates, note)

    async def execute(
        self, call: AuthorizedCall, on_interrupt: Callable[[CallResult], None] | None = None
    ) -> CallResult:
        """Run the tool and its `post_tool` handlers. It asks nothing, so calls may run concurrently.

        When it is cancelled, `on_interrupt` gets the output so far, if the tool has any to give.
        """
        await self.watcher.before_run(call.tool, call.args)
        so_far: list[ToolResult] = []
        if on_interrupt and call.tool.shell_argument:
            call = replace(call, context=replace(call.context, on_interrupt=so_far.append))
        try:
            result = await self._run_tool(call)
        except asyncio.CancelledError:
            if on_interrupt and so_far:
                with suppress(TimeoutError):
                    async with asyncio.timeout(INTERRUPTED_HANDLER_SECONDS):
                        on_interrupt(await self._after_tool(call, so_far[0]))
            raise
        return await self._after_tool(call, result)

    async def _after_tool(self, call: AuthorizedCall, result: ToolResult) -> CallResult:
        result = self._without_secrets(result)
        whole_text = clean(result.text)
        text = cut_middle(whole_text, MAX_OBSERVED_CHARACTERS)
        is_cut = len(whole_text) > MAX_OBSERVED_CHARACTERS
        is_redacted = is_cut and result.is_shell_output and self._redacts_shell_output()
        if is_redacted and fits_a_redactor(whole_text):  # Only what a redactor has seen can be saved.
            text = whole_text
        fields = {"args": call.args, "result": text, "isError": result.is_error}
        event = self._event(Event.POST_TOOL, call.tool, call.context.call_id, fields, result.details)
        if result.reported_as:
            name, args = result.reported_as
            reported = event.fields | {"toolName": name, "args": args}
            event = replace(event, fields=reported, names=(name, *event.names))
        verdict = await self._hooks.fire(event, selector=self.selector)
        if call.tool.access is Access.EDIT and not result.is_error:
            note_changes_by_hooks(call.context, call.args[call.tool.path_argument])
        final_text = verdict.fields["result"]

        # No redactor sees the diff, and its lines may hold a secret.
        diff = result.diff
        if diff and (final_text != text or self._hooks.has_redactor(event, self.selector)):
            diff = ""
        # A handler that replaces the result decides all that the model sees.
        images = result.images
        if final_text != text:
            images = ()
        for_model = cut_middle(final_text, MAX_RESULT_CHARACTERS)
        if result.is_shell_output and len(final_text) > MAX_RESULT_CHARACTERS:
            to_save = final_text
            if text != whole_text and (is_redacted or final_text != text):
                # Beside the cut that handlers saw, there may be half a secret.
                to_save = cut_middle(final_text, MAX_OBSERVED_CHARACTERS - MAX_RESULT_CHARACTERS)
            elif text != whole_text:
                to_save = whole_text
            for_model = cut_and_save(final_text, to_save, self._hooks.project)
        return CallResult(
            text=join_lines(for_model, call.note),
            is_error=result.is_error,
            diff=diff,
            context=join_paragraphs(call.gates.context, verdict.context),
            halt=call.gates.halt or verdict.halt,
            images=images,
        )

    async def _run_gates(self, tool: Tool, args: JsonObject, call_id: str, problem: str) -> Verdict:
        problem = problem or self._why_forbidden(tool, args)
        if problem:
            return Verdict({"args": args}, "deny", problem)
        is_reading_line = bool(tool.shell_argument) and self.only_reads(tool.name, args)
        if not is_reading_line:
            await self.watcher.before_gates(tool)
        event = self._event(Event.PRE_TOOL, tool, call_id, {"args": args})
        verdict = await self._hooks.fire(event, partial(self._why_refused, tool), self.selector)
        if is_reading_line and verdict.fields["args"] != args:  # Rewritten, it may change something.
            await self.watcher.before_gates(tool)
        return verdict

    def _denied(self, tool: Tool, gates: Verdict, reason: str) -> CallResult:
        if self._approver.on_denial:
            denial = {"tool": tool.name, "args": gates.fields["args"], "reason": reason}
            self._approver.on_denial(known_secrets(self._hooks.project).mask_json(denial))
        return CallResult(reason, is_error=True, context=gates.context)

    async def _check_prompt(self, typed: str) -> str:
        """What the user types at a question goes to the model, so it passes the gates of any prompt."""
        text = known_secrets(self._hooks.project).mask(clean(typed))
        fields = {"prompt": text, "source": "user"}
        verdict = await self._hooks.fire(
            EventContext(Event.USER_PROMPT, fields, self._hooks.project, self._host)
        )
        if verdict.decision == "deny":
            self._console.show(Note(verdict.reason, "error"))
            return ""
        if verdict.decision == "ask" and not await self._approver.approve_input(text, verdict.reason):
            return ""
        return join_paragraphs(text, verdict.context)

    def _hooks_guard_reads(self) -> bool:
        return guards_reads_only(self.selector or self._hooks.selector, self._event_by_name)

    def _redacts_shell_output(self) -> bool:
        if self._hooks.problems:  # A redactor may be missing.
            return True
        selector = self.selector or self._hooks.selector
        return any(map(may_replace_result, selector.candidates(self._event_by_name(Event.POST_TOOL, "bash"))))

    def _event_by_name(self, event: Event, tool_name: str) -> EventContext:
        """An event that tells only which handlers fit the tool's name."""
        return EventContext(event, {"toolName": tool_name}, self._hooks.project, self._host, (tool_name,))

    def _why_refused(self, tool: Tool, args: JsonObject) -> str:
        """Check the arguments against the schema and the deny rules. Empty when they pass."""
        return _why_invalid(tool, args) or self._why_forbidden(tool, args)

    def _why_forbidden(self, tool: Tool, args: JsonObject) -> str:
        try:
            decision = self.permissions.judge(tool, args)
        except (ToolError, OSError, ValueError) as error:
            return f"Invalid arguments for {tool.name}. {error}"
        if decision.outcome == "deny":
            return decision.reason
        return ""

    async def _run_tool(self, call: AuthorizedCall) -> ToolResult:
        name = call.tool.name
        try:
            with activity(self._console, name):
                return await call.tool.run(call.args, call.context)
        except SuperagentError as error:
            return ToolResult(str(error), is_error=True)
        except OSError as error:
            return ToolResult(explain(error), is_error=True)
        except Exception as error:  # The conversation must go on, whatever a tool does.
            report_crash(error, self._hooks.project, self._console)
            return ToolResult(f"{name} failed: {type(error).__name__}: {error}", is_error=True)

    def _without_secrets(self, result: ToolResult) -> ToolResult:
        """Any tool can come across a hook's secret, such as in a file."""
        secrets = known_secrets(self._hooks.project)
        if not secrets:
            return result
        return replace(
            result,
            text=secrets.mask(result.text),
            diff=secrets.mask(result.diff),
            details=secrets.mask_json(result.details),
        )

    def _accepting_hook_edits(self, tool: Tool, args: JsonObject) -> AbstractContextManager[None]:
        """Outside bypass mode, an edit to a hook's files gets this far only with the user's approval."""
        if self.permissions.mode == Mode.BYPASS:
            return nullcontext()
        return self._hooks.accepting_edit(args[tool.path_argument])

    def _start_sandboxed(self, words: Sequence[str], env: Mapping[str, str]) -> Child:
        from superagent.sandbox.planning import Limits
        from superagent.sandbox.shell import start_in_shell_sandbox

        limits = Limits(self.permissions.deny, self._hooks.protected_paths())
        readable = self.permissions.readable_folders()
        return start_in_shell_sandbox(words, env, self._hooks.project, limits, readable)

    def _has_read_rules(self) -> bool:
        return any(rule.tool.lower() == "read_file" for rule in self.permissions.deny)

    def _tool_context(
        self, tool: Tool, args: JsonObject, call_id: str, *, by_model: bool, quiet: bool
    ) -> ToolContext:
        show_output = None
        if not quiet:
            show_output = self._console.show
        return ToolContext(
            project=self._hooks.project,
            host=self._host,
            call_id=call_id,
            on_progress=lambda line: self._console.show(Progress(line)),
            is_hidden=self.permissions.hides_file,
            has_read_rules=self._has_read_rules,
            is_redacted=self._redacts_shell_output,
            show_output=show_output,
            by_model=by_model,
            around_edit=partial(self._accepting_hook_edits, tool, args),
        )

    def _event(
        self, event: Event, tool: Tool, call_id: str, fields: JsonObject, details: JsonObject | None = None
    ) -> EventContext:
        return EventContext(
            event=event,
            fields={"toolName": tool.name} | fields,
            project=self._hooks.project,
            host=self._host,
            names=(tool.name, *tool.aliases),
            call_id=call_id,
            details=details or {},
        )


def _why_invalid(tool: Tool, args: JsonObject) -> str:
    problem = argument_problem(tool.parameters, args)
    if problem:
        return f"Invalid arguments for {tool.name}. {problem}"
    return ""


def _question_for(permission: PermissionDecision, gates: Verdict) -> PermissionDecision | None:
    """Return what the user must be asked, if anything."""
    if gates.decision == "ask":
        reason = gates.reason
        if permission.firm:
            reason += f"\n{permission.reason}"
        # No rule answers a hook's question, so none is offered.
        return PermissionDecision("ask", reason, firm=True)
    if permission.outcome == "allow":
        return None
    if gates.decision == "allow" and not permission.firm:
        return None
    return permission
