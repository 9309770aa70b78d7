"""OpenAI's Responses protocol, used without any state on the server."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING

from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject
from superagent.model.failures import (
    IN_STREAM,
    OptionsChanged,
    RequestRejected,
    TransientError,
    classify_http_error,
    content_filter_error,
)
from superagent.model.protocols.base import Listener, Send, ServerEvent
from superagent.model.protocols.options import Options
from superagent.model.protocols.responses_request import InputEncoder
from superagent.model.protocols.responses_stream import OutputBuilder
from superagent.model.protocols.wire import as_object, parse_event, wrong_api_error
from superagent.model.providers import ModelChoice
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse

if TYPE_CHECKING:
    import httpx2

MIN_OUTPUT_TOKENS = 16  # The API refuses a lower limit.

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_BAD_ITEM = lazy_regex(r"encrypted content .*(verified|decrypted)|\bitem\b|\binput\[\d+\]", re.IGNORECASE)
_OPTION_PATTERNS = {
    "effort": r"effort|Unsupported parameter: 'reasoning'",
    "summary": r"summar(y|ies)|Unsupported parameter: 'reasoning'",
    "include": r"\binclude\b|encrypted[ _]content",
}


class Responses:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._encoder = InputEncoder(choice)
        self._options = Options(choice, _OPTION_PATTERNS)

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        from superagent.model.openai_sender import OpenAISender

        return OpenAISender(self._choice, "/responses", http_client, env).send

    def encode(self, request: ModelRequest) -> bytes:
        options = self._options.accepted(self._wanted_options(request))
        reasoning = {name: options.pop(name) for name in ("effort", "summary") if name in options}
        if reasoning:
            options["reasoning"] = reasoning
        if request.max_tokens:
            options["max_output_tokens"] = max(request.max_tokens, MIN_OUTPUT_TOKENS)
        return self._encoder.encode(request.messages, request.tools, {"store": False} | options)

    async def decode(self, events: AsyncIterator[ServerEvent], listener: Listener) -> ModelResponse:
        builder = OutputBuilder(self._choice, listener)
        response = await self._read_events(events, builder)
        builder.count(response.get("usage"))
        if response.get("error") or response.get("status") in ("failed", "cancelled"):
            error = response.get("error") or {"message": f"the response is {response['status']}"}
            raise self.classify_error(IN_STREAM, json.dumps({"error": error}), {})
        if as_object(response.get("incomplete_details")).get("reason") == "content_filter":
            raise content_filter_error(self._choice)
        return builder.finish(response)

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        error = classify_http_error(self._choice, status, body, headers)
        if not isinstance(error, RequestRejected):
            return error
        # Encrypted reasoning opens only for the account that it was made for.
        if _BAD_ITEM.search(error.complaint) and self._encoder.stop_replaying():
            return OptionsChanged()
        return self._options.drop_named_in(error.complaint) or error

    def _wanted_options(self, request: ModelRequest) -> JsonObject:
        wanted: JsonObject = {}
        for name in ("temperature", "top_p"):
            if name in request.sampling:
                wanted[name] = request.sampling[name]
        if self._choice.effort:
            wanted["effort"] = self._choice.effort
        wanted["summary"] = "auto"
        wanted["include"] = ["reasoning.encrypted_content"]
        if request.cache_key:
            wanted["prompt_cache_key"] = request.cache_key
        return wanted

    async def _read_events(self, events: AsyncIterator[ServerEvent], builder: OutputBuilder) -> JsonObject:
        """Give each event to the builder, and return the response object that ends the stream."""
        async for event in events:
            if event.name == "error":
                raise self.classify_error(IN_STREAM, event.data, {})
            if event.data.strip() == "[DONE]":
                break
            data = parse_event(event, self._choice, "Responses")
            kind = data.get("type")
            if kind == "error" or data.get("error"):
                raise self.classify_error(IN_STREAM, event.data, {})
            if "choices" in data or (event.is_whole_body and "output" not in data):
                raise wrong_api_error(self._choice, "Responses")
            if event.is_whole_body:
                return data
            if kind in _LAST_EVENTS:
                return {"status": kind.removeprefix("response.")} | as_object(data.get("response"))
            builder.add(data)
        raise TransientError(f"The answer from {self._choice} ended early.")
