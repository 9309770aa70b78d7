"""Asks a model for its next response, and tries again where that may help."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from superagent.core.console import AnswerEnded, AnswerText, Console, Note, activity
from superagent.core.environment import Environment
from superagent.core.messages import Message
from superagent.model.failures import ModelError, OptionsChanged, TransientError, key_advice
from superagent.model.protocols.table import PROTOCOLS
from superagent.model.providers import ModelChoice, missing_key_variable
from superagent.model.request import ModelRequest, ToolDefinition
from superagent.model.response import ModelResponse
from superagent.model.sdk import import_client

if TYPE_CHECKING:
    from superagent.model.transport import Transport


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 6
    first_wait: float = 1.0
    longest_wait: float = 120.0
    stall_seconds: float = 300.0  # Reasoning models and local servers are silent for minutes.
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class Model:
    def __init__(
        self, choice: ModelChoice, console: Console, env: Environment, retry_policy: RetryPolicy | None = None
    ) -> None:
        self.choice = choice
        self.console = console
        self._env = env
        self._retry_policy = retry_policy or RetryPolicy()
        self._protocol = PROTOCOLS[choice.api](choice)
        self._transport: Transport | None = None

    async def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolDefinition],
        *,
        quiet: bool = False,
        max_tokens: int | None = None,
        on_send: Callable[[], None] | None = None,
    ) -> ModelResponse:
        """Return the model's response, which is shown as it arrives unless `quiet` is set.

        `on_send` is called as each attempt leaves, to start work that fills the wait.
        """
        request = ModelRequest(messages, tools, max_tokens)
        if quiet:
            return await self._send_with_retries(request, quiet, on_send)
        with activity(self.console, "Thinking"):
            return await self._send_with_retries(request, quiet, on_send)

    async def close(self) -> None:
        transport = self._transport
        self._transport = None
        if transport:
            await transport.close()

    async def _send_with_retries(
        self, request: ModelRequest, quiet: bool, on_send: Callable[[], None] | None
    ) -> ModelResponse:
        transport = await self._connect()
        failed_attempts = 0
        while True:
            body = self._protocol.encode(request)
            if on_send:
                on_send()
            try:
                if quiet:
                    return await transport.exchange(body, on_text=lambda text: None)
                return await self._send_and_show(transport, body)
            except TransientError as error:
                failed_attempts += 1
                await self._back_off(error, failed_attempts)
            except OptionsChanged as change:
                if change.warning:
                    self.console.show(Note(change.warning, "warning"))

    async def _connect(self) -> "Transport":
        if self._transport is None:
            _check_usable(self.choice)
            await asyncio.to_thread(import_client)
        if self._transport is None:  # Another call may have connected during the import.
            from superagent.model.transport import Transport

            stall_seconds = self._retry_policy.stall_seconds
            self._transport = Transport(self.choice, self._protocol, self._env, stall_seconds)
        return self._transport

    async def _send_and_show(self, transport: "Transport", body: bytes) -> ModelResponse:
        discarded = False
        try:
            return await transport.exchange(body, self._show_text)
        except TransientError:
            discarded = True
            raise
        finally:
            self.console.show(AnswerEnded(discarded))

    def _show_text(self, text: str) -> None:
        if text:
            self.console.show(AnswerText(text))

    async def _back_off(self, error: TransientError, failed_attempts: int) -> None:
        """Wait before the next attempt, or raise ModelError if there should be none."""
        policy = self._retry_policy
        advice = "Try again later, or choose another model with /model."
        if failed_attempts >= policy.attempts:
            raise ModelError(f"{error}\nAll {failed_attempts} attempts failed. {advice}") from None

        wait = error.retry_after
        if wait is None:
            wait = policy.first_wait * 2 ** (failed_attempts - 1) * random.uniform(1, 1.25)
        elif wait > policy.longest_wait:
            raise ModelError(f"{error}\nIt asks for a wait of {wait:,.0f} s. {advice}") from None
        progress = f"attempt {failed_attempts + 1} of {policy.attempts}"
        self.console.show(Note(f"{error} Retrying in {wait:.0f} s ({progress}).", "warning"))
        await policy.sleep(wait)


def _check_usable(choice: ModelChoice) -> None:
    if not _is_http_url(choice.base_url):
        raise ModelError(f"{choice.base_url} is not a base URL. Write one such as http://localhost:8000/v1.")
    if missing_key_variable(choice):
        raise ModelError(f"{choice} needs an API key. {key_advice(choice)}")
    if not (choice.api_key.isascii() and choice.api_key.isprintable()):
        raise ModelError(f"The API key for {choice} has a character that no key has. {key_advice(choice)}")


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
