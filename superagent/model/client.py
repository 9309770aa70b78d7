"""Asks a model for its next response, and tries again where that may help."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from superagent.core.console import AnswerEnded, AnswerText, Console, Note, ReasoningText, activity
from superagent.core.environment import Environment
from superagent.core.frozen import frozen
from superagent.core.messages import Message
from superagent.core.text import JsonObject
from superagent.model.endpoints import is_valid_header
from superagent.model.failures import (
    ContextExceeded,
    ModelError,
    OptionsChanged,
    RequestRejected,
    TransientError,
    key_advice,
)
from superagent.model.protocols.base import Listener
from superagent.model.protocols.table import make_protocol
from superagent.model.providers import ModelChoice, missing_key_variable
from superagent.model.refused_images import RefusedImages
from superagent.model.request import ModelRequest, ToolDefinition
from superagent.model.response import ModelResponse
from superagent.model.sdk import import_client
from superagent.model.server_info import offered_models
from superagent.model.usage import BilledModel, Usage
from superagent.model.windows import WindowFinder

if TYPE_CHECKING:
    from superagent.model.transport import Transport


@frozen
class RetryPolicy:
    attempts: int = 6
    first_wait: float = 1.0
    longest_wait: float = 120.0
    stall_seconds: float = 300.0  # Reasoning models and local servers are silent for minutes.
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class _ShownResponse(Listener):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def _show_text(self, piece: str) -> None:
        self._console.show(AnswerText(piece))

    def _show_reasoning(self, piece: str) -> None:
        self._console.show(ReasoningText(piece))


class Model:
    def __init__(
        self,
        choice: ModelChoice,
        console: Console,
        env: Environment,
        retry_policy: RetryPolicy | None = None,
        on_usage: Callable[[BilledModel, Usage], None] | None = None,
    ) -> None:
        """`on_usage` hears of every request that may be billed, even if it fails or is interrupted."""
        self.choice = choice  # `learn_window` corrects its context window.
        self.console = console
        self.has_answered = False
        self._env = env
        self._retry_policy = retry_policy or RetryPolicy()
        self._on_usage = on_usage
        self._protocol = make_protocol(choice)
        self._transport: Transport | None = None
        self._window_finder = WindowFinder(choice, console, self._get_json)
        self._refused_images = RefusedImages()

    async def complete(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolDefinition],
        *,
        quiet: bool = False,
        max_tokens: int | None = None,
        sampling: Mapping[str, object] | None = None,
        cache_key: str = "",
        on_send: Callable[[], None] | None = None,
    ) -> ModelResponse:
        """Return the model's response, which is shown as it arrives unless `quiet` is set.

        `on_send` is called as each attempt leaves, to start work that fills the wait.
        """
        request = ModelRequest(
            messages=messages,
            tools=tools,
            max_tokens=max_tokens,
            sampling=sampling or {},
            cache_key=cache_key,
            context_window=self.choice.context_window,
        )
        if quiet:
            return await self._send_with_retries(request, quiet, on_send)
        with activity(self.console, "Thinking"):
            return await self._send_with_retries(request, quiet, on_send)

    async def learn_window(self, *, use_catalog: bool = True) -> None:
        """Find the model's real context window. Once that is known, this does nothing."""
        window = await self._window_finder.find(use_catalog=use_catalog, has_answered=self.has_answered)
        if window != self.choice.context_window:
            self.choice = replace(self.choice, context_window=window)

    async def offered_models(self) -> list[str]:
        """Return the names of the server's models, or none if it cannot be asked."""
        return await offered_models(self.choice, self._get_json)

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
            messages = self._refused_images.replace_in(request.messages)
            body = self._protocol.encode(request._replace(messages=messages))
            if on_send:
                on_send()
            try:
                return await self._send(transport, body, quiet)
            except TransientError as error:
                failed_attempts += 1
                await self._back_off(error, failed_attempts)
            except OptionsChanged as change:
                if change.warning:
                    self.console.show(Note(change.warning, "warning"))
            except RequestRejected as error:
                if not self._refused_images.blame(messages, error.complaint):
                    raise
                warning = f"{self.choice} refused an image, and gets a note instead: {error.complaint}"
                self.console.show(Note(warning, "warning"))

    async def _connect(self) -> "Transport":
        if self._transport is None:
            _check_usable(self.choice)
            await asyncio.to_thread(import_client, self.choice.api)
        if self._transport is None:  # Another call may have connected during the import.
            from superagent.model.transport import Transport

            stall_seconds = self._retry_policy.stall_seconds
            self._transport = Transport(self.choice, self._protocol, self._env, stall_seconds)
        return self._transport

    async def _get_json(self, url: str) -> JsonObject:
        try:
            transport = await self._connect()
        except ModelError:  # The next request reports it.
            return {}
        return await transport.get_json(url)

    async def _send(self, transport: "Transport", body: bytes, quiet: bool) -> ModelResponse:
        listener = Listener()
        if not quiet:
            listener = _ShownResponse(self.console)
        response = None
        discarded = False
        try:
            response = await transport.exchange(body, listener)
            self.has_answered = True
            return response
        except (TransientError, ContextExceeded):
            discarded = True
            raise
        finally:
            if not quiet:
                self.console.show(AnswerEnded(discarded))
            if self._on_usage and (response or any(listener.usage)):
                self._on_usage(self.choice.billed_as, listener.usage)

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
    for name, value in choice.headers:
        if not is_valid_header(name, value):
            raise ModelError(
                f'The header "{name}" has a character that HTTP forbids. Fix it in the settings.'
            )


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
