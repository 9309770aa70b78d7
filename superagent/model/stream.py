"""Puts streamed chunks together into an answer, however a server slices and labels them."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from superagent.core.text import JsonObject, clean, clean_json, compact_json, one_line
from superagent.documents import MAX_DEPTH, is_too_deep

_CUT_OFF = (
    "The arguments were cut off at the output limit, so the call was not run. Send it in smaller parts."
)
# Finish reasons with which a server says that it gave up.
_ABORTED = re.compile("error|abort|insufficient_system_resource|malformed", re.IGNORECASE)
_TOO_DEEP = f"The arguments nest over {MAX_DEPTH} levels deep, so the call was not run. Flatten them."


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    args: JsonObject
    problem: str = ""  # Why it must not be run.


@dataclass(frozen=True)
class ModelResponse:
    text: str
    calls: tuple[ToolCall, ...]
    message: JsonObject
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False


@dataclass
class _Draft:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: JsonObject = field(default_factory=dict)


class AnswerBuilder:
    def __init__(self, endpoint: str) -> None:
        self.finish_reason = ""
        self._endpoint = endpoint
        self._text: list[str] = []
        self._half_pair = ""
        self._drafts: list[_Draft] = []
        self._reasoning: list[str] = []
        self._details: list[JsonObject] = []
        self._extra: JsonObject = {}
        self._usage: JsonObject = {}

    def add(self, chunk: JsonObject) -> str:
        """Returns the text that can now be shown."""
        self._usage |= {key: value for key, value in _object(chunk.get("usage")).items() if value}
        choice = next(iter(_objects(chunk.get("choices"))), {})
        self.finish_reason = _string(choice.get("finish_reason")) or self.finish_reason
        delta = _object(choice.get("delta") or choice.get("message"))
        for fragment in _objects(delta.get("tool_calls")):
            self._add_to_call(fragment)
        if isinstance(reasoning := delta.get("reasoning_content"), str):
            self._reasoning.append(reasoning)
        for detail in _objects(delta.get("reasoning_details")):
            self._add_detail(detail)
        self._extra |= _extra_content(delta)
        return self._add_text(_text_of(delta.get("content")) or _string(delta.get("refusal")))

    @property
    def is_aborted(self) -> bool:
        if not self.finish_reason:
            return not (any(self._text) or self._drafts)
        return bool(_ABORTED.search(self.finish_reason))

    def finish(self) -> ModelResponse:
        truncated = self.finish_reason == "length"
        calls: list[ToolCall] = []
        stored = []
        for draft in self._drafts:
            if draft.name or any(draft.arguments):
                calls.append(_call_from(draft, calls, cut_off=truncated and draft is self._drafts[-1]))
                stored.append(_stored_call(calls[-1]) | draft.extra)
        text = "".join(self._text) + clean(self._half_pair)
        message: JsonObject = {"role": "assistant", "content": text}
        if calls:
            message["tool_calls"] = stored
        own = dict(self._extra)
        if self._reasoning:
            own["reasoning_content"] = _whole("".join(self._reasoning))
        if self._details:
            own["reasoning_details"] = [_whole_detail(detail) for detail in self._details]
        if own or any(draft.extra for draft in self._drafts):
            message |= own | {"_endpoint": self._endpoint}
        input_tokens = _number(self._usage.get("prompt_tokens")) or 0
        output_tokens = _number(self._usage.get("completion_tokens")) or 0
        return ModelResponse(text, tuple(calls), message, input_tokens, output_tokens, truncated)

    def _add_text(self, piece: str) -> str:
        piece, self._half_pair = self._half_pair + piece, ""
        if piece and "\ud800" <= piece[-1] <= "\udbff":
            piece, self._half_pair = piece[:-1], piece[-1]
        self._text.append(_whole(piece))
        return self._text[-1]

    def _add_to_call(self, fragment: JsonObject) -> None:
        function = _object(fragment.get("function"))
        index, call_id = _number(fragment.get("index")), _string(fragment.get("id"))
        name, arguments = _string(function.get("name")), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        draft = self._draft_for(index, call_id)
        if draft is None or _starts_another(draft, call_id, name, arguments):
            self._drafts.append(draft := _Draft(index))
        draft.id, draft.name = draft.id or call_id, draft.name or name
        if arguments:
            # Some servers open a call with {} and then stream the real arguments.
            if draft.arguments == ["{}"] and arguments.strip():
                draft.arguments.clear()
            draft.arguments.append(arguments)
        draft.extra |= _extra_content(fragment)

    def _draft_for(self, index: int | None, call_id: str) -> _Draft | None:
        drafts = [draft for draft in reversed(self._drafts) if index is None or draft.index == index]
        if not call_id or not drafts:
            return drafts[0] if drafts else None
        return next((draft for draft in drafts if draft.id == call_id), None if drafts[0].id else drafts[0])

    def _add_detail(self, detail: JsonObject) -> None:
        """A signature covers a whole block of reasoning, so its fragments must be joined."""
        last = self._details[-1] if self._details else {}
        same_block = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not (same_block and detail.get("type") in ("reasoning.text", "reasoning.summary")):
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if key in ("text", "summary"):
                last[key] = _string(last.get(key)) + _string(value)
            elif value:
                last[key] = value


def _starts_another(draft: _Draft, call_id: str, name: str, arguments: str) -> bool:
    """With neither a new id nor a new index, only a name tells; but some servers repeat it in each chunk."""
    if not (name and draft.name):
        return False
    if name != draft.name:
        return not call_id or call_id != draft.id or _is_complete(draft)
    return (arguments.startswith("{") or not (arguments or call_id)) and _is_complete(draft)


def _is_complete(draft: _Draft) -> bool:
    return bool(draft.arguments) and not _parse_arguments("".join(draft.arguments))[1]


def _call_from(draft: _Draft, earlier: list[ToolCall], *, cut_off: bool) -> ToolCall:
    text = _whole("".join(draft.arguments))
    args, problem = _parse_arguments(text)
    if cut_off and (problem or not text.strip()):
        problem = _CUT_OFF
    call_id = clean(draft.id)
    if not call_id or any(call.id == call_id for call in earlier):
        call_id = os.urandom(5).hex()[:9]  # Mistral takes nine letters and digits, and nothing else.
    return ToolCall(call_id, _whole(draft.name).strip(), args, problem)


def _parse_arguments(text: str) -> tuple[JsonObject, str]:
    try:
        value = json.loads(text.strip() or "{}", strict=False)
        if isinstance(value, str) and value.startswith("{"):  # Encoded twice.
            value = json.loads(value, strict=False)
        if is_too_deep(value):
            return {}, _TOO_DEEP
        json.dumps(value, allow_nan=False)
    except RecursionError:
        return {}, _TOO_DEEP
    except ValueError as error:
        return {}, f"The arguments are not valid JSON ({error}): {one_line(text, 200)}\nSend the call again."
    if value is not None and not isinstance(value, dict):
        return {}, f"The arguments must be a JSON object, not {one_line(text, 200)}. Send the call again."
    return clean_json(value or {}), ""


def _stored_call(call: ToolCall) -> JsonObject:
    """A name or arguments that servers reject would fail every later request."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": name, "arguments": compact_json(call.args)},
    }


def _whole(text: str) -> str:
    """Join surrogate pairs that came in two chunks, then clean."""
    return clean(
        text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _whole_detail(detail: JsonObject) -> JsonObject:
    return {key: _whole(value) if isinstance(value, str) else value for key, value in detail.items()}


def _extra_content(record: JsonObject) -> JsonObject:
    extra = record.get("extra_content")
    return {"extra_content": clean_json(extra)} if extra and not is_too_deep(extra) else {}


def _text_of(content: object) -> str:
    return _string(content) or "".join(_string(part.get("text")) for part in _objects(content))


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _number(value: Any) -> int | None:
    return value if isinstance(value, int) else None
