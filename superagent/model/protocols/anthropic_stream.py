"""Puts the events of the Messages API together into a response."""

from dataclasses import dataclass, field

from superagent.core.messages import Message, NativeOutput, text_parts
from superagent.core.text import JsonObject, clean_json
from superagent.model.failures import TransientError
from superagent.model.protocols.base import Listener
from superagent.model.protocols.wire import (
    arguments_text,
    as_integer,
    as_object,
    as_objects,
    as_string,
    repair_text,
)
from superagent.model.providers import ModelChoice
from superagent.model.response import ModelResponse, RequestedCall, requested_call
from superagent.model.usage import Usage, token_count

# The field that holds each kind of delta's piece.
_PIECE_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_THINKING_TYPES = ("thinking", "redacted_thinking")


@dataclass
class _Block:
    start: JsonObject
    pieces: dict[str, list[str]] = field(default_factory=dict)

    def joined(self, key: str) -> str:
        return repair_text("".join(self.pieces.get(key, ())))


class MessageBuilder:
    def __init__(self, choice: ModelChoice, prefix_digest: str, listener: Listener) -> None:
        self.stop_reason = ""
        self.refusal_reason = ""
        self._choice = choice
        self._prefix_digest = prefix_digest
        self._listener = listener
        self._blocks: list[_Block] = []
        self._blocks_by_index: dict[int | None, _Block] = {}
        self._counts: dict[str, int] = {}

    def add(self, event: JsonObject) -> None:
        """Take in one event. Those of unknown types are skipped, as the API asks."""
        index = as_integer(event.get("index"))
        match event.get("type"):
            case "message_start":
                self._count(as_object(event.get("message")).get("usage"))
            case "content_block_start":
                self._start_block(index, as_object(event.get("content_block")))
            case "content_block_delta":
                self._add_delta(index, as_object(event.get("delta")))
            case "message_delta":
                self._count(event.get("usage"))
                self._stop(as_object(event.get("delta")))
            case "message":  # The server did not stream.
                for position, block in enumerate(as_objects(event.get("content"))):
                    self._start_block(position, block)
                self._count(event.get("usage"))
                self._stop(event)

    def finish(self) -> ModelResponse:
        """Return the response that the events so far add up to."""
        truncated = self.stop_reason == "max_tokens"
        texts = []
        calls: list[RequestedCall] = []
        items: list[JsonObject] = []
        for block in self._blocks:
            kind = block.start.get("type")
            if kind == "text":
                texts.append(block.joined("text"))
                if texts[-1].strip():
                    items.append({"type": "text", "text": texts[-1]})
            elif kind == "tool_use":
                calls.append(_finish_call(block, calls, cut_off=truncated and block is self._blocks[-1]))
                items.append({"type": "tool_use"})  # Holds the place of the message's next call.
            elif kind == "thinking":
                thinking = {"thinking": block.joined("thinking"), "signature": block.joined("signature")}
                items.append({"type": "thinking"} | thinking)
            elif kind == "redacted_thinking":
                items.append(clean_json(block.start))

        parts = [*text_parts("".join(texts)), *(call.for_history({}) for call in calls)]
        origin = ""
        # The API refuses a message that ends in thinking, as one that was cut off may.
        while items and items[-1]["type"] in _THINKING_TYPES:
            items.pop()
        if any(item["type"] in _THINKING_TYPES for item in items):
            parts.append(NativeOutput("messages", self._choice.name, tuple(items), self._prefix_digest))
            origin = self._choice.origin
        return ModelResponse(
            message=Message("assistant", tuple(parts), origin=origin),
            calls=tuple(calls),
            usage=self._listener.usage,
            truncated=truncated,
            paused=self.stop_reason == "pause_turn",
        )

    def _start_block(self, index: int | None, start: JsonObject) -> None:
        if start.get("type") == "thinking":
            self._listener.end_reasoning_paragraph()
        block = _Block(start)
        self._blocks.append(block)
        self._blocks_by_index[index] = block
        for key in ("text", "thinking", "signature"):
            self._add_piece(block, key, as_string(start.get(key)))

    def _add_delta(self, index: int | None, delta: JsonObject) -> None:
        block = self._blocks_by_index.get(index)
        if block is None:
            raise TransientError(f"{self._choice} sent a part of a block that it never began.")
        key = _PIECE_FIELDS.get(as_string(delta.get("type")))
        if key:
            self._add_piece(block, key, as_string(delta.get(key)))

    def _add_piece(self, block: _Block, key: str, piece: str) -> None:
        if not piece:
            return
        block.pieces.setdefault(key, []).append(piece)
        if key == "text":
            self._listener.text(piece)
        elif key == "thinking":
            self._listener.reasoning(piece)
        else:
            self._listener.progress()

    def _stop(self, fields: JsonObject) -> None:
        self.stop_reason = as_string(fields.get("stop_reason"))
        self.refusal_reason = as_string(as_object(fields.get("stop_details")).get("explanation"))

    def _count(self, usage: object) -> None:
        """Each count is a running total, and an event may leave any out."""
        for key, value in as_object(usage).items():
            if isinstance(value, int):
                self._counts[key] = token_count(value)
        cached = self._counts.get("cache_read_input_tokens", 0)
        cache_write = self._counts.get("cache_creation_input_tokens", 0)
        self._listener.usage = Usage(
            input=self._counts.get("input_tokens", 0) + cached + cache_write,
            cached=cached,
            cache_write=cache_write,
            output=self._counts.get("output_tokens", 0),
        )


def _finish_call(block: _Block, earlier: list[RequestedCall], *, cut_off: bool) -> RequestedCall:
    arguments = block.joined("partial_json")
    if not arguments and not cut_off:
        arguments = arguments_text(block.start.get("input"))
    call_id = as_string(block.start.get("id"))
    name = repair_text(as_string(block.start.get("name")))
    return requested_call(call_id, name, arguments, earlier, cut_off=cut_off)
