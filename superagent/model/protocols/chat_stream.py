"""Puts Chat Completions chunks together into a response, however a server slices and labels them."""

from dataclasses import dataclass, field

from superagent.core.messages import Message, ProviderData, text_parts
from superagent.core.text import JsonObject, clean, clean_json
from superagent.documents import is_too_deep
from superagent.model.protocols.base import Listener
from superagent.model.protocols.wire import (
    arguments_text,
    as_integer,
    as_object,
    as_objects,
    as_string,
    repair_text,
)
from superagent.model.response import ModelResponse, RequestedCall, parse_arguments, requested_call
from superagent.model.usage import Usage, token_count


@dataclass
class _PartialCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    provider_fields: JsonObject = field(default_factory=dict)

    @property
    def has_whole_arguments(self) -> bool:
        if not self.arguments:
            return False
        _, problem = parse_arguments("".join(self.arguments))
        return not problem


class ResponseBuilder:
    def __init__(self, origin: str, listener: Listener | None = None) -> None:
        self.finish_reason = ""
        self._origin = origin
        self._listener = listener or Listener()
        self._text: list[str] = []
        self._high_surrogate = ""  # Held back until the other half of its pair comes.
        self._calls: list[_PartialCall] = []
        self._reasoning: list[str] = []
        self._reasoning_details: list[JsonObject] = []
        self._extra_content: JsonObject = {}
        self._usage: JsonObject = {}

    @property
    def is_empty(self) -> bool:
        return not any(self._text) and not self._calls

    def add(self, chunk: JsonObject) -> str:
        """Take in one chunk, and return the text that can now be shown."""
        for key, value in as_object(chunk.get("usage")).items():
            if value:
                self._usage[key] = value
                self._listener.usage = _usage_of(self._usage)
        choices = as_objects(chunk.get("choices"))
        if not choices:
            return ""
        choice = choices[0]
        self.finish_reason = as_string(choice.get("finish_reason")) or self.finish_reason

        delta = as_object(choice.get("delta") or choice.get("message"))
        for fragment in as_objects(delta.get("tool_calls")):
            self._add_call_fragment(fragment)
        reasoning = delta.get("reasoning_content")
        if isinstance(reasoning, str):
            self._reasoning.append(reasoning)
        # Ollama and OpenRouter use the second name.
        self._listener.reasoning(as_string(reasoning) or as_string(delta.get("reasoning")))
        for detail in as_objects(delta.get("reasoning_details")):
            self._add_reasoning_detail(detail)
        self._extra_content |= _extra_content(delta)
        return self._add_text(_text_of(delta.get("content")) or as_string(delta.get("refusal")))

    def finish(self) -> ModelResponse:
        """Return the response that the chunks so far add up to."""
        truncated = self.finish_reason == "length"
        text = "".join(self._text) + clean(self._high_surrogate)
        parts = list(text_parts(text))

        calls: list[RequestedCall] = []
        for partial in self._calls:
            if not partial.name and not any(partial.arguments):
                continue
            call = _finish_call(partial, calls, cut_off=truncated and partial is self._calls[-1])
            calls.append(call)
            parts.append(call.for_history(partial.provider_fields))

        provider_fields = self._provider_fields()
        if provider_fields:
            parts.append(ProviderData(provider_fields))
        origin = ""
        if provider_fields or any(partial.provider_fields for partial in self._calls):
            origin = self._origin

        return ModelResponse(
            message=Message("assistant", tuple(parts), origin=origin),
            calls=tuple(calls),
            usage=self._listener.usage,
            truncated=truncated,
        )

    def _provider_fields(self) -> JsonObject:
        fields = dict(self._extra_content)
        if self._reasoning:
            fields["reasoning_content"] = repair_text("".join(self._reasoning))
        if self._reasoning_details:
            fields["reasoning_details"] = [_repair_detail(detail) for detail in self._reasoning_details]
        return fields

    def _add_text(self, piece: str) -> str:
        piece = self._high_surrogate + piece
        self._high_surrogate = ""
        if piece and "\ud800" <= piece[-1] <= "\udbff":
            self._high_surrogate = piece[-1]
            piece = piece[:-1]
        piece = repair_text(piece)
        self._text.append(piece)
        return piece

    def _add_call_fragment(self, fragment: JsonObject) -> None:
        index = as_integer(fragment.get("index"))
        call_id = as_string(fragment.get("id"))
        function = as_object(fragment.get("function"))
        name = as_string(function.get("name"))
        arguments = arguments_text(function.get("arguments"))

        call = self._find_call(index, call_id)
        if call is None or _starts_another_call(call, call_id, name, arguments):
            call = _PartialCall(index)
            self._calls.append(call)
        call.id = call.id or call_id
        call.name = call.name or name
        if arguments:
            self._listener.progress()
            # Some servers open a call with {} and then stream the real arguments.
            if call.arguments == ["{}"] and arguments.strip():
                call.arguments.clear()
            call.arguments.append(arguments)
        call.provider_fields |= _extra_content(fragment)

    def _find_call(self, index: int | None, call_id: str) -> _PartialCall | None:
        """Return the call that a fragment with this index and id continues, if any."""
        candidates = [call for call in reversed(self._calls) if index is None or call.index == index]
        if not candidates:
            return None
        latest = candidates[0]
        if not call_id:
            return latest
        for call in candidates:
            if call.id == call_id:
                return call
        if not latest.id:
            return latest
        return None

    def _add_reasoning_detail(self, detail: JsonObject) -> None:
        """Join the fragments of a block of reasoning, since its signature covers the whole block."""
        if detail.get("text") or detail.get("summary") or detail.get("data"):
            self._listener.progress()
        if not self._reasoning_details or not _continues_block(self._reasoning_details[-1], detail):
            self._reasoning_details.append(dict(detail))
            return
        block = self._reasoning_details[-1]
        for key, value in detail.items():
            if key in ("text", "summary"):
                block[key] = as_string(block.get(key)) + as_string(value)
            elif value:
                block[key] = value


def _continues_block(block: JsonObject, detail: JsonObject) -> bool:
    if detail.get("type") not in ("reasoning.text", "reasoning.summary"):
        return False
    return block.get("type") == detail.get("type") and block.get("index") == detail.get("index")


def _starts_another_call(call: _PartialCall, call_id: str, name: str, arguments: str) -> bool:
    """With neither a new id nor a new index, only a name tells; but some servers repeat it in each chunk."""
    if not name or not call.name:
        return False
    if name != call.name:
        has_same_id = bool(call_id) and call_id == call.id
        return not has_same_id or call.has_whole_arguments
    is_name_only = not arguments and not call_id
    looks_like_start = is_name_only or arguments.startswith("{")
    return looks_like_start and call.has_whole_arguments


def _finish_call(partial: _PartialCall, earlier: list[RequestedCall], *, cut_off: bool) -> RequestedCall:
    arguments = repair_text("".join(partial.arguments))
    return requested_call(partial.id, repair_text(partial.name), arguments, earlier, cut_off=cut_off)


def _usage_of(counts: JsonObject) -> Usage:
    details = as_object(counts.get("prompt_tokens_details"))
    return Usage(
        input=token_count(counts.get("prompt_tokens")),
        # The second name is DeepSeek's.
        cached=token_count(details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens")),
        cache_write=token_count(details.get("cache_write_tokens")),
        output=token_count(counts.get("completion_tokens")),
    )


def _repair_detail(detail: JsonObject) -> JsonObject:
    repaired = dict(detail)
    for key, value in detail.items():
        if isinstance(value, str):
            repaired[key] = repair_text(value)
    return repaired


def _extra_content(record: JsonObject) -> JsonObject:
    """Return the field in which Gemini sends its thought signatures."""
    extra = record.get("extra_content")
    if not extra or is_too_deep(extra):
        return {}
    return {"extra_content": clean_json(extra)}


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "".join(as_string(part.get("text")) for part in as_objects(content))
