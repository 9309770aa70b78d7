"""OpenAI's Chat Completions protocol, which most other servers also speak."""

import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import TYPE_CHECKING

from superagent.core.environment import Environment
from superagent.core.text import JsonObject, one_line
from superagent.model.failures import (
    IN_STREAM,
    ModelError,
    OptionsChanged,
    TransientError,
    classify_http_error,
    parse_error_body,
)
from superagent.model.protocols.base import Send, ServerEvent
from superagent.model.protocols.chat_request import RequestEncoder
from superagent.model.protocols.chat_stream import ResponseBuilder
from superagent.model.providers import OPENAI, ModelChoice
from superagent.model.request import ModelRequest
from superagent.model.response import ModelResponse

if TYPE_CHECKING:
    import httpx2

# Finish reasons with which a server says that it gave up.
_ABORTED = re.compile("error|abort|insufficient_system_resource|malformed", re.IGNORECASE)


class ChatCompletions:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._encoder = RequestEncoder(choice)
        self._options: JsonObject = {"stream_options": {"include_usage": True}}

    def make_sender(self, http_client: "httpx2.AsyncClient", env: Environment) -> Send:
        from superagent.model.openai_sender import OpenAISender

        return OpenAISender(self._choice, "/chat/completions", http_client, env).send

    def encode(self, request: ModelRequest) -> bytes:
        options = dict(self._options)
        if request.max_tokens:
            key = "max_completion_tokens" if self._choice.preset == OPENAI else "max_tokens"
            options[key] = request.max_tokens
        return self._encoder.encode(request.messages, request.tools, options)

    async def decode(
        self, events: AsyncIterator[ServerEvent], on_text: Callable[[str], None]
    ) -> ModelResponse:
        builder = ResponseBuilder(self._choice.origin)
        try:
            saw_end = await self._read_chunks(events, builder, on_text)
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
            raise ModelError(
                f"The content filter of {self._choice} stopped the answer. Reword the prompt, or use /model."
            )
        return builder.finish()

    def classify_error(self, status: int, body: str, headers: Mapping[str, str]) -> Exception:
        error = classify_http_error(self._choice, status, body, headers)
        if isinstance(error, TransientError):
            return error

        # Some servers say what to send in place of our usual options.
        complaint = one_line(parse_error_body(body).message, 300)
        if "stream_options" in complaint and "stream_options" in self._options:
            del self._options["stream_options"]
            return OptionsChanged()
        if "reasoning_effort to 'none'" in complaint and "reasoning_effort" not in self._options:
            self._options["reasoning_effort"] = "none"
            return OptionsChanged(f"{self._choice} calls tools here only with its reasoning off.")
        return error

    async def _read_chunks(
        self, events: AsyncIterator[ServerEvent], builder: ResponseBuilder, on_text: Callable[[str], None]
    ) -> bool:
        """Give each chunk to the builder. Return whether the server marked the end of the response."""
        async for event in events:
            if event.name == "error":
                raise self.classify_error(IN_STREAM, event.data, {})
            if event.is_whole_body:
                on_text(builder.add(self._parse_whole_body(event.data)))
                return True
            if event.data.strip() == "[DONE]":
                return True
            chunk = self._parse_chunk(event.data)
            if chunk is None:
                raise TransientError(f"{self._choice} sent a broken chunk: {one_line(event.data, 80)}.")
            on_text(builder.add(chunk))
        return False

    def _parse_whole_body(self, text: str) -> JsonObject:
        completion = self._parse_chunk(text)
        if completion is None or "choices" not in completion:
            raise ModelError(
                f"{self._choice.base_url} did not answer as a Chat Completions API. "
                "Check the base URL: most end in /v1."
            )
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
