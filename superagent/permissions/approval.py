"""Puts a permission question to the user, and turns the answer into a grant or a refusal."""

import asyncio
import json
import shlex
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from superagent.core.console import Choice, Console, Note, Output
from superagent.core.errors import SuperagentError
from superagent.core.secrets import known_secrets
from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Tool, ToolContext, ToolError
from superagent.permissions.policy import PermissionDecision, Permissions
from superagent.permissions.rules import Rule

_ONCE = Choice("once", "Yes, once")
_NO = Choice("no", "No")


class Approver:
    def __init__(self, permissions: Permissions, console: Console) -> None:
        self.permissions = permissions
        self._console = console
        self.notify: Callable[[str], Awaitable[None]] | None = None  # Is told that a question waits.
        self.give_up: Callable[[], Awaitable[None]] | None = None  # Its return ends the wait for an answer.
        self.unanswered = 0

    async def approve_call(
        self, tool: Tool, args: JsonObject, context: ToolContext, decision: PermissionDecision
    ) -> str:
        """Ask the user about a call. Return why it may not run, or "" if it may."""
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

        answer = await self._ask(question, _choices(decision.rules), detail)
        if answer is None:
            return f"Denied, as nobody answered. {decision.reason} {_how_to_allow(decision.rules)}"
        if answer == "no":
            return "The user declined this call. Do not try it another way; ask what to do."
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

    async def _ask(self, question: str, choices: Sequence[Choice], detail: Output) -> str | None:
        """Return the user's choice, or None when nobody answers. A dismissed question is a no."""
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
        return asking.result() or "no"


def _choices(rules: Sequence[Rule]) -> list[Choice]:
    if not rules:
        return [_ONCE, _NO]
    listed = ", ".join(str(rule) for rule in rules)
    return [
        _ONCE,
        Choice("conversation", "Yes, for this conversation", listed),
        Choice("always", "Yes, always in this project", listed),
        _NO,
    ]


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
