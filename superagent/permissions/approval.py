"""Puts a permission question to the user, and turns the answer into a grant or a refusal."""

import asyncio
import json
import shlex
from collections.abc import Awaitable, Callable, Sequence

from superagent.core.console import Choice, Console, Note, Output
from superagent.core.errors import SuperagentError
from superagent.core.text import JsonObject, one_line
from superagent.core.tool import Tool, ToolContext, ToolError
from superagent.permissions.policy import PermissionDecision, Permissions

_ONCE, _NO = Choice("once", "Yes, once"), Choice("no", "No")


class Approver:
    def __init__(self, permissions: Permissions, console: Console) -> None:
        self.permissions = permissions
        self._console = console
        self.notify: Callable[[str], Awaitable[None]] | None = None  # Hears that a question waits.
        self.give_up: Callable[[], Awaitable[None]] | None = None  # Ends the wait for an answer.
        self.unanswered = 0

    async def approve_call(
        self, tool: Tool, args: JsonObject, context: ToolContext, ruling: PermissionDecision
    ) -> str:
        """Why the call may not run; empty when it may."""
        rules = ", ".join(map(str, ruling.rules))
        lasting = [
            Choice("conversation", "Yes, for this conversation", rules),
            Choice("always", "Yes, always in this project", rules),
        ]
        try:
            detail = _detail(tool, args, context)
        except ToolError as error:
            return str(error)
        question = f"{ruling.reason} Allow {tool.name}?" if ruling.firm else f"Allow {tool.name}?"
        answer = await self._ask(question, [_ONCE, *lasting, _NO] if rules else [_ONCE, _NO], detail)
        if answer is None:
            flags = " ".join(f"--allow {shlex.quote(str(rule))}" for rule in ruling.rules)
            advice = f"To allow it, pass {flags}." if flags else "Run it where someone can answer."
            return f"Denied, as nobody answered. {ruling.reason} {advice}"
        if answer in ("conversation", "always"):
            try:
                self.permissions.grant(ruling.rules, always=answer == "always")
            except SuperagentError as error:
                self._console.show(Note(f"The rule holds for this run only. {error}", "warning"))
        return (
            "The user declined this call. Do not try it another way; ask what to do."
            if answer == "no"
            else ""
        )

    async def approve_input(self, line: str, reason: str) -> bool:
        return await self._ask(f"{reason} Go on?", [_ONCE, _NO], Output(line)) == "once"

    async def _ask(self, question: str, choices: Sequence[Choice], detail: Output) -> str | None:
        """None when nobody is there. A cancelled question is a no."""
        if self.notify and (self._console.interactive or self.give_up):
            await self.notify(f"A question waits: {one_line(question, 300)}")
        if not self._console.interactive:
            self.unanswered += 1
            return None
        if self.give_up:  # It comes unasked, so an Enter that was meant for the prompt must be a no.
            choices = [_NO, *(choice for choice in choices if choice is not _NO)]
        asking = asyncio.ensure_future(self._console.choose(question, choices, detail))
        waits = [asking, *([asyncio.ensure_future(self.give_up())] if self.give_up else [])]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
            await asyncio.wait(waits)
        if asking.cancelled():
            self.unanswered += 1
            return None
        return asking.result() or "no"


def _detail(tool: Tool, args: JsonObject, context: ToolContext) -> Output:
    if tool.preview:
        return Output(tool.preview(args, context), "diff")
    if tool.shell_argument:
        return Output(args[tool.shell_argument], "bash")
    return Output(json.dumps(args, indent=2, ensure_ascii=False), "json")
