"""OpenAI's Chat Completions protocol, which most other servers also speak."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING

from superagent.core.environment import Environment
from superagent.core.lazy_regex import lazy_regex
from superagent.core.text import JsonObject, one_line
from superagent.model.failures import (
    IN_STREAM,
    OptionsChanged,
    RequestRejected,
    TransientError,
    classify_http_error,
    content_filter_error,
)
from superagent.model.protocols.base import Listener, Send, ServerEvent
from superagent.model.protocols.chat_request import RequestEncoder
from superagent.model.protocols.chat_stream import ResponseBuilder
from superagent.model.protocols.options import Options
from superagent.model.protocols.wire import wrong_api_error
from superagent.model.providers import OPENAI, ModelChoice
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse

if TYPE_CHECKING:
    import httpx2

# Finish reasons with which a server says that it gave up.
_ABORTED = lazy_regex("error|abort|insufficient_system_resource|malformed", re.IGNORECASE)
_ROLE_ORDER = lazy_regex(r"\broles?\b|alternate|after a tool", re.IGNORECASE)


class ChatCompletions:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._encoder = RequestEncoder(choice)
        self._options = Options(
            choice, {"reasoning_effort": r"reasoning[_ .]?effort|support thinking|think value"}
        )
        self._effort = choice.effort
        # OpenAI's newer models refuse the older name, and Ollama ignores the newer one.
        self._limit_name = "max_tokens"
        if choice.preset == OPENAI:
            self._limit_name = "max_completion_tokens"

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        from superagent.model.openai_sender import OpenAISender

        return OpenAISender(self._choice, "/chat/completions", http_client, env).send

    def encode(self, request: ModelRequest) -> bytes:
        wanted: JsonObject = {"stream_options": {"include_usage": True}}
        if self._effort:
            wanted["reasoning_effort"] = self._effort
        options = self._options.accepted(wanted | dict(request.sampling))
        if request.max_tokens:
            options[self._limit_name] = request.max_tokens
        return self._encoder.encode(request.messages, request.tools, options)

    async def decode(self, events: AsyncIterator[ServerEvent], listener: Listener) -> ModelResponse:
        builder = ResponseBuilder(self._choice.origin, listener)
        try:
            saw_end = await self._read_chunks(events, builder, listener)
        except TransientError:
            # After the finish reason only the token count is still to come.
            if not builder.finish_reason or _ABORTED.search(builder.finish_reason):
                raise
            saw_end = False

        reason = builder.finish_reason
        if _ABORTED.search(reason):
            raise TransientError(f"The answer from {self._choice} ended early ({one_line(reason)}).")
        if not reason and (builder.is_empty or not saw_end):
            raise TransientError(f"The answer from {self._choice} ended early.")
        if reason.startswith("content_filter"):
            raise content_filter_error(self._choice)
        return builder.finish()

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        error = classify_http_error(self._choice, status, body, headers)
        if not isinstance(error, RequestRejected):
            return error

        # Some servers say what to send in place of our usual options.
        complaint = error.complaint
        if "max_completion_tokens" in complaint and self._limit_name == "max_tokens":
            self._limit_name = "max_completion_tokens"
            return OptionsChanged()
        if "reasoning_effort to 'none'" in complaint and self._effort != "none":
            self._effort = "none"
            return OptionsChanged(
                f"{self._choice} calls tools here only with its reasoning off. Try --api responses."
            )
        if _ROLE_ORDER.search(complaint) and self._encoder.separate_user_from_tool():
            return OptionsChanged()
        return self._options.drop_named_in(complaint) or error

    async def _read_chunks(
        self, events: AsyncIterator[ServerEvent], builder: ResponseBuilder, listener: Listener
    ) -> bool:
        """Give each chunk to the builder. Return whether the server marked the end of the response."""
        async for event in events:
            if event.name == "error":
                raise self.classify_error(IN_STREAM, event.data, {})
            if event.is_whole_body:
                listener.text(builder.add(self._parse_whole_body(event.data)))
                return True
            if event.data.strip() == "[DONE]":
                return True
            chunk = self._parse_chunk(event.data)
            if chunk is None:
                raise TransientError(f"{self._choice} sent a broken chunk: {one_line(event.data, 80)}.")
            listener.text(builder.add(chunk))
        return False

    def _parse_whole_body(self, text: str) -> JsonObject:
        completion = self._parse_chunk(text)
        if completion is None or "choices" not in completion:
            raise wrong_api_error(self._choice, "Chat Completions")
        return completion

    def _parse_chunk(self, text: str) -> JsonObject | None:
        """Return the chunk, or None if it is not a JSON object. Raise the error that it reports, if any."""
        try:
            chunk = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if not isinstance(chunk, dict):
            return None
        if chunk.get("error") or chunk.get("object") == "error":
            raise self.classify_error(IN_STREAM, text, {})
        match chunk:
            case {"choices": [{"error": error}, *_]} if error:  # OpenRouter.
                raise self.classify_error(IN_STREAM, json.dumps({"error": error}), {})
        return chunk
