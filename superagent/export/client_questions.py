"""Passes the pipeline's questions to an MCP client, which puts them to its user."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from superagent.core.console import Choice, Console, Notice, Output
from superagent.core.text import join_paragraphs

if TYPE_CHECKING:
    from superagent.pipeline import CallResult

_current_call: ContextVar["AskingCall | None"] = ContextVar("current_call", default=None)


class AskingCall:
    """A tool call that can wait for an answer, also between two requests. So no gate runs twice."""

    def __init__(self, work: Callable[[], Awaitable["CallResult"]]) -> None:
        loop = asyncio.get_running_loop()
        self._question: asyncio.Future[str] = loop.create_future()
        self._answer: asyncio.Future[bool] = loop.create_future()
        self._task = asyncio.create_task(self._run(work))

    async def question(self) -> str | None:
        """Wait until the call asks something, or until it ends without a question."""
        waits: list[asyncio.Future[object]] = [self._task, self._question]  # type: ignore[list-item]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        if self._question.done():
            return self._question.result()
        return None

    async def result(self, *, approved: bool) -> "CallResult":
        self._answer.set_result(approved)
        return await self._task

    def cancel(self) -> None:
        self._task.cancel()

    async def ask(self, question: str) -> bool:
        if self._question.done():  # One approval answers one question.
            return False
        self._question.set_result(question)
        return await self._answer

    async def _run(self, work: Callable[[], Awaitable["CallResult"]]) -> "CallResult":
        _current_call.set(self)
        return await work()


class ClientConsole:
    """Shows notices on another console. It has a user to ask only inside an `AskingCall`."""

    def __init__(self, console: Console) -> None:
        self._console = console

    @property
    def interactive(self) -> bool:
        return _current_call.get() is not None

    def show(self, notice: Notice) -> None:
        self._console.show(notice)

    async def ask(self, question: str, *, default: str = "", secret: bool = False) -> None:
        return None

    async def choose(
        self, question: str, choices: Sequence[Choice], detail: Output | None = None
    ) -> str | None:
        call = _current_call.get()
        if call is None:
            return None
        if detail:
            question = join_paragraphs(question, detail.text)
        if await call.ask(question):
            return "once"
        return "no"

    async def choose_many(self, question: str, choices: Sequence[Choice]) -> None:
        return None
