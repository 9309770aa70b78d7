"""Anthropic's Messages protocol."""

import re
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING

from superagent import __version__
from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, clean, one_line
from superagent.model.endpoints import endpoint_url, request_headers
from superagent.model.failures import (
    IN_STREAM,
    ContextExceeded,
    ModelError,
    OptionsChanged,
    RequestRejected,
    TransientError,
    classify_http_error,
)
from superagent.model.protocols.anthropic_request import MessagesEncoder
from superagent.model.protocols.anthropic_stream import MessageBuilder
from superagent.model.protocols.base import Listener, Send, ServerEvent
from superagent.model.protocols.options import Options
from superagent.model.protocols.wire import parse_event, wrong_api_error
from superagent.model.providers import ModelChoice
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse

if TYPE_CHECKING:
    import httpx2

# The API demands an output limit, and thinking counts towards it.
MAX_OUTPUT_TOKENS = 64_000
MIN_OUTPUT_TOKENS = 4_096

_OUTPUT_LIMIT = lazy_regex(r"max_tokens: \d+ > (\d{1,9})")
_BAD_THINKING_BLOCK = lazy_regex(r"signature|thinking`? block", re.IGNORECASE)
_THINKING_OFF = "the effort none"
_OPTION_PATTERNS = {
    _THINKING_OFF: r"thinking",
    "effort": r"effort|output_config",
    "thinking": r"thinking|adaptive",
}


class AnthropicMessages:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._encoder = MessagesEncoder(choice)
        self._options = Options(choice, _OPTION_PATTERNS)
        self._output_limit: int | None = None  # The model's own, once the server has named it.

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        url = endpoint_url(self._choice.base_url, "/messages")
        headers = {"user-agent": f"superagent/{__version__}"} | request_headers(self._choice, env)

        async def send(body: bytes) -> "httpx2.Response":
            request = http_client.build_request("POST", url, content=body, headers=headers)
            return await http_client.send(request, stream=True)

        return send

    def encode(self, request: ModelRequest) -> bytes:
        options = self._options.accepted(self._wanted_options(request))
        if "effort" in options:
            options["output_config"] = {"effort": options.pop("effort")}
        if _THINKING_OFF in options:
            options["thinking"] = options.pop(_THINKING_OFF)
        options["max_tokens"] = self._max_tokens(request)
        return self._encoder.encode(request.messages, request.tools, options)

    async def decode(self, events: AsyncIterator[ServerEvent], listener: Listener) -> ModelResponse:
        builder = MessageBuilder(self._choice, self._encoder.prefix_digest, listener)
        try:
            await self._read_events(events, builder)
        except TransientError:
            if not builder.stop_reason:  # After it, nothing that matters is still to come.
                raise

        choice = self._choice
        match builder.stop_reason:
            case "":
                raise TransientError(f"The answer from {choice} ended early.")
            case "refusal":
                reason = one_line(clean(builder.refusal_reason), 300).rstrip(".") or "no reason given"
                raise ModelError(f"{choice} refused to answer: {reason}. Reword the prompt, or use /model.")
            case "model_context_window_exceeded":
                raise ContextExceeded(
                    f"{choice} filled its context window while it answered.\n"
                    "Shorten the conversation with /compact or /clear."
                )
            case "schema_enforcement_failed":
                raise TransientError(f"The answer from {choice} did not fit a tool's schema.")
        return builder.finish()

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        error = classify_http_error(self._choice, status, body, headers)
        if not isinstance(error, RequestRejected):
            return error

        limit = _OUTPUT_LIMIT.search(error.complaint)
        if limit and self._output_limit is None:
            self._output_limit = int(limit[1])
            return OptionsChanged()
        # A signature is also tied to the account, which our own check cannot see.
        if _BAD_THINKING_BLOCK.search(error.complaint) and self._encoder.stop_replaying():
            return OptionsChanged()
        return self._options.drop_named_in(error.complaint) or error

    def _wanted_options(self, request: ModelRequest) -> JsonObject:
        wanted: JsonObject = {}
        for name in ("temperature", "top_p"):
            if name in request.sampling:
                wanted[name] = request.sampling[name]
        stop = request.sampling.get("stop")
        if isinstance(stop, str):
            stop = [stop]
        if stop:
            wanted["stop_sequences"] = stop

        effort = self._choice.effort
        if effort == "minimal":
            effort = "low"
        if effort == "none":
            return wanted | {_THINKING_OFF: {"type": "disabled"}}
        if effort:
            wanted["effort"] = effort
        # Thinking would use up a small output limit, and it does not go with a temperature.
        if not request.max_tokens and not request.sampling:
            wanted["thinking"] = {"type": "adaptive", "display": "summarized"}
        return wanted

    def _max_tokens(self, request: ModelRequest) -> int:
        # Some servers refuse a request whose input and output limit together pass the window.
        share_of_window = max(request.context_window // 5, MIN_OUTPUT_TOKENS)
        wanted = request.max_tokens or min(share_of_window, MAX_OUTPUT_TOKENS)
        return min(wanted, self._output_limit or wanted)

    async def _read_events(self, events: AsyncIterator[ServerEvent], builder: MessageBuilder) -> None:
        async for event in events:
            if event.name == "error":
                raise self.classify_error(IN_STREAM, event.data, {})
            if event.data.strip() == "[DONE]":  # Some gateways add it.
                return
            data = parse_event(event, self._choice, "Messages")
            if data.get("error"):
                raise self.classify_error(IN_STREAM, event.data, {})
            if "choices" in data or (event.is_whole_body and data.get("type") != "message"):
                raise wrong_api_error(self._choice, "Messages")
            if data.get("type") == "message_stop":
                return
            builder.add(data)
