"""Asks a model for its next answer, and tries again where that may help."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from superagent.core.console import AnswerEnded, AnswerText, Console, Note, activity
from superagent.core.text import JsonObject, one_line
from superagent.model.failures import ModelError, Transient, key_advice
from superagent.model.protocols.chat import RequestEncoder
from superagent.model.providers import OPENAI, ModelChoice, missing_key_variable
from superagent.model.sdk import import_client
from superagent.model.stream import AnswerBuilder, ModelResponse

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
        self, choice: ModelChoice, console: Console, retry_policy: RetryPolicy | None = None
    ) -> None:
        self.choice = choice
        self.console = console
        self._retry_policy = retry_policy or RetryPolicy()
        self._encoder = RequestEncoder(choice)
        self._transport: Transport | None = None
        self._options: JsonObject = {"stream_options": {"include_usage": True}}

    async def complete(
        self,
        messages: Sequence[JsonObject],
        tools: Sequence[JsonObject],
        *,
        quiet: bool = False,
        max_tokens: int | None = None,
        meanwhile: Callable[[], None] | None = None,
    ) -> ModelResponse:
        """`meanwhile` is called as the request leaves, to start work that fills the wait."""
        limit_key = "max_completion_tokens" if self.choice.preset == OPENAI else "max_tokens"
        limit = {limit_key: max_tokens} if max_tokens else {}
        failures = 0
        with nullcontext() if quiet else activity(self.console, "Thinking"):
            transport = await self._connected()
            while True:
                body = self._encoder.encode(messages, tools, self._options | limit)
                if meanwhile:
                    meanwhile()
                try:
                    return await self._attempt(transport, body, quiet)
                except Transient as failure:
                    failures += 1
                    await self._back_off(failure, failures)
                except ModelError as error:
                    if not self._adapt_to(str(error)):
                        raise

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()

    def _adapt_to(self, complaint: str) -> bool:
        """Some refusals say what to send in place of our usual options."""
        if "stream_options" in complaint and "stream_options" in self._options:
            del self._options["stream_options"]
        elif "reasoning_effort to 'none'" in complaint and "reasoning_effort" not in self._options:
            self._options["reasoning_effort"] = "none"
            self.console.show(Note(f"{self.choice} calls tools here only with its reasoning off.", "warning"))
        else:
            return False
        return True

    async def _connected(self) -> "Transport":
        if self._transport is None:
            _check_usable(self.choice)
            await asyncio.to_thread(import_client)
            from superagent.model.transport import Transport

            self._transport = self._transport or Transport(self.choice, self._retry_policy.stall_seconds)
        return self._transport

    async def _attempt(self, transport: "Transport", body: bytes, quiet: bool) -> ModelResponse:
        builder = AnswerBuilder(self._encoder.endpoint)
        discarded = False

        def on_chunk(chunk: JsonObject) -> None:
            if (text := builder.add(chunk)) and not quiet:
                self.console.show(AnswerText(text))

        try:
            if not await transport.exchange(body, on_chunk) or builder.is_aborted:
                why = f" ({one_line(builder.finish_reason)})" if builder.finish_reason else ""
                raise Transient(f"The answer from {self.choice} ended early{why}.")
        except Transient:
            # After the finish reason only the token count is still to come.
            if not builder.finish_reason or builder.is_aborted:
                discarded = True
                raise
        finally:
            if not quiet:
                self.console.show(AnswerEnded(discarded))
        if builder.finish_reason.startswith("content_filter"):
            raise ModelError(
                f"The content filter of {self.choice} stopped the answer. Reword the prompt, or use /model."
            )
        return builder.finish()

    async def _back_off(self, failure: Transient, failures: int) -> None:
        retry_policy, wait = self._retry_policy, failure.retry_after
        advice = "Try again later, or choose another model with /model."
        if failures >= retry_policy.attempts:
            raise ModelError(f"{failure}\nAll {failures} attempts failed. {advice}") from None
        if wait is None:
            wait = retry_policy.first_wait * 2 ** (failures - 1) * random.uniform(1, 1.25)
        elif wait > retry_policy.longest_wait:
            raise ModelError(f"{failure}\nIt asks for a wait of {wait:,.0f} s. {advice}") from None
        progress = f"attempt {failures + 1} of {retry_policy.attempts}"
        self.console.show(Note(f"{failure} Retrying in {wait:.0f} s ({progress}).", "warning"))
        await retry_policy.sleep(wait)


def _check_usable(choice: ModelChoice) -> None:
    try:
        url = urlsplit(choice.base_url)
        is_address = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise ModelError(f"{choice.base_url} is not a base URL. Write one such as http://localhost:8000/v1.")
    if missing_key_variable(choice):
        raise ModelError(f"{choice} needs an API key. {key_advice(choice)}")
    if not (choice.api_key.isascii() and choice.api_key.isprintable()):
        raise ModelError(f"The API key for {choice} has a character that no key has. {key_advice(choice)}")
