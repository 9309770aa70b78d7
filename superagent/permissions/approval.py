"""Puts a permission question to the user, and turns the answer into a grant or a refusal."""

import asyncio
import json
import shlex
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NoReturn

from superagent.core.console import Choice, Console, Note, Output
from superagent.core.errors import SuperagentError
from superagent.core.secrets import known_secrets
from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Access, Tool, ToolContext, ToolError
from superagent.permissions.command_patterns import has_wildcard
from superagent.permissions.modes import Mode
from superagent.permissions.policy import PermissionDecision, Permissions
from superagent.permissions.rules import Rule

_ONCE = Choice("once", "Yes, once")
_ALL_EDITS = Choice("edits", "Yes, and accept all edits", "switches to acceptEdits mode")
_NO = Choice("no", "No")
_TELL = Choice("tell", "No, and tell the model what to do")

DECLINED = "The user declined this call."

# Passes what the user typed through the `user_prompt` handlers. Returns what the model may get of it.
PromptCheck = Callable[[str], Awaitable[str]]


class Approver:
    def __init__(self, permissions: Permissions, console: Console) -> None:
        self.permissions = permissions
        self._console = console
        self.notify: Callable[[str], Awaitable[None]] | None = None  # Is told that a question waits.
        self.give_up: Callable[[], Awaitable[None]] | None = None  # Its return ends the wait for an answer.
        self.on_dismiss: Callable[[], None] = lambda: None  # Esc at a question is about to end the turn.
        self.on_denial: Callable[[JsonObject], None] | None = None  # Gets each call that was refused.
        self.unanswered = 0
        self._one_question = asyncio.Lock()  # Sub-agents that run side by side share the screen.

    async def approve_call(
        self,
        tool: Tool,
        args: JsonObject,
        context: ToolContext,
        decision: PermissionDecision,
        check_prompt: PromptCheck,
    ) -> str:
        """Ask the user about a call. Return why it may not run, or "" if it may."""
        async with self._one_question:
            return await self._approve_call(tool, args, context, decision, check_prompt)

    async def _approve_call(
        self,
        tool: Tool,
        args: JsonObject,
        context: ToolContext,
        decision: PermissionDecision,
        check_prompt: PromptCheck,
    ) -> str:
        if decision.outcome == "deny":  # The rule was added while the gates ran.
            return decision.reason
        try:
            detail = _describe_call(tool, args, context)
        except ToolError as error:
            return str(error)
        detail = detail._replace(
            text=known_secrets(context.project).mask(detail.text)
        )  # A diff quotes the file.
        question = f"Allow {tool.name}?"
        if decision.firm:
            question = f"{decision.reason} {question}"

        answer = await self._ask(question, self._choices(tool, decision), detail)
        if answer is None:
            return f"Denied, as nobody answered. {decision.reason} {_how_to_allow(decision.rules)}"
        if answer == "tell":
            instruction = await self._read_instruction(check_prompt)
            if instruction:
                return f"{DECLINED} They say: {instruction}"
        if answer in ("no", "tell"):
            return f"{DECLINED} Do not try it another way; ask what to do."
        if answer == "edits":
            self.permissions.mode = Mode.ACCEPT_EDITS
        if answer in ("conversation", "always"):
            try:
                self.permissions.grant(decision.rules, always=answer == "always")
            except SuperagentError as error:
                self._console.show(Note(f"The rule holds for this run only. {error}", "warning"))
        return ""

    async def approve_input(self, line: str, reason: str) -> bool:
        """Ask the user whether to go on with a line of input."""
        answer = await self._ask(f"{reason} Go on?", [_ONCE, _NO], Output(line))
        return answer == "once"

    def _choices(self, tool: Tool, decision: PermissionDecision) -> list[Choice]:
        choices = [_ONCE]
        if decision.rules:
            listed = _describe_rules(tool, decision.rules)
            choices.append(Choice("conversation", "Yes, for this conversation", listed))
            choices.append(Choice("always", "Yes, always in this project", listed))
        # That mode would still ask about a protected path, and a hook's question.
        if tool.access is Access.EDIT and not decision.firm:
            choices.append(_ALL_EDITS)
        return [*choices, _NO, _TELL]

    async def _read_instruction(self, check_prompt: PromptCheck) -> str:
        text = await self._console.ask("What should the model do instead?")
        if text is None:
            await self._interrupt()
        if not text.strip():
            return ""
        return await check_prompt(text.strip())

    async def _interrupt(self) -> NoReturn:
        self.on_dismiss()
        await asyncio.sleep(0)  # If that cancelled this task, it happens here and not in some clean-up.
        raise asyncio.CancelledError

    async def _ask(self, question: str, choices: Sequence[Choice], detail: Output) -> str | None:
        """Return the user's choice, or None when nobody answers. Dismissing it interrupts the turn."""
        if self.notify and (self._console.interactive or self.give_up):
            await self.notify(f"A question waits: {one_line(question, 300)}")
        if not self._console.interactive:
            self.unanswered += 1
            return None
        if self.give_up:
            # The question appears unprompted, so an Enter that was meant for the prompt must be a no.
            others = [choice for choice in choices if choice is not _NO]
            choices = [_NO, *others]

        asking = asyncio.ensure_future(self._console.choose(question, choices, detail))
        tasks: list[asyncio.Future[Any]] = [asking]
        if self.give_up:
            tasks.append(asyncio.ensure_future(self.give_up()))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if asking.cancelled():
            self.unanswered += 1
            return None
        if asking.result() is None:
            await self._interrupt()
        return asking.result()


def _describe_rules(tool: Tool, rules: Sequence[Rule]) -> str:
    """A rule for an exact command is not spelled out, since the question has just shown the command."""
    if not tool.shell_argument:
        return ", ".join(str(rule) for rule in rules)
    listed = [str(rule) for rule in rules if has_wildcard(rule.pattern)]
    if not listed:
        return "exactly this command"
    if len(listed) < len(rules):
        listed.append("and the rest exactly as written")
    return ", ".join(listed)


def _how_to_allow(rules: Sequence[Rule]) -> str:
    if not rules:
        return "Run it where someone can answer."
    flags = " ".join(f"--allow {shlex.quote(str(rule))}" for rule in rules)
    return f"To allow it, pass {flags}."


def _describe_call(tool: Tool, args: JsonObject, context: ToolContext) -> Output:
    if tool.preview:
        return Output(tool.preview(args, context), "diff")
    if tool.shell_argument:
        return Output(args[tool.shell_argument], "bash")
    return Output(json.dumps(args, indent=2, ensure_ascii=False), "json")
