"""Converts messages to and from the JSON of stored conversations, which Python hooks also use.

Format version 1 is a Chat Completions message, plus private keys that begin with `_`.
A release sends no private key to a server, so one can be added without a new version.
Keys that this module does not know are kept as provider data, so nothing is lost on the way through.
"""

from typing import Any

from superagent.core.messages import (
    Image,
    Message,
    NativeOutput,
    Part,
    ProviderData,
    RawContent,
    ToolCall,
    text_parts,
)
from superagent.core.text import JsonObject, as_text, strings_in

# The format has no field for a failed call: its result begins with this.
ERROR_PREFIX = "Error: "

_MESSAGE_KEYS = frozenset(
    (
        "role",
        "content",
        "tool_calls",
        "tool_call_id",
        "_images",
        "_output",
        "_endpoint",
        "_title",
        "_request",
        "_needs_no_answer",
        "_reminders",
        "_from_hook",
    )
)
_CALL_KEYS = frozenset(("id", "type", "function"))


def message_to_json(message: Message) -> JsonObject:
    record: JsonObject = {"role": message.role}
    if message.role == "tool":
        record["tool_call_id"] = message.call_id
    raw_content = [part.item for part in message.parts if isinstance(part, RawContent)]
    record["content"] = raw_content or message.text
    if message.calls:
        record["tool_calls"] = [_call_to_json(call) for call in message.calls]
    for part in message.parts:
        if isinstance(part, ProviderData):
            record |= part.fields
        elif isinstance(part, Image):
            record.setdefault("_images", []).append({"media_type": part.media_type, "data": part.data})
        elif isinstance(part, NativeOutput):
            items = list(part.items)
            record["_output"] = {"api": part.api, "model": part.model, "items": items, "prefix": part.prefix}

    if message.origin:
        record["_endpoint"] = message.origin
    if message.title:
        record["_title"] = message.title
    if message.request:
        record["_request"] = message.request
    if message.needs_no_answer:
        record["_needs_no_answer"] = True
    if message.reminders:
        record["_reminders"] = list(message.reminders)
    if message.from_hook:
        record["_from_hook"] = True
    return record


def message_from_json(record: object) -> Message | None:
    """Read a message. Return None when the value is not one."""
    if not isinstance(record, dict) or not isinstance(record.get("role"), str):
        return None
    calls = record.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) and "id" in call for call in calls):
        return None

    content = record.get("content")
    parts = _content_parts(content)
    if "_images" in record:
        parts += _images_from_json(record["_images"])
    parts += [_call_from_json(call) for call in calls]
    match record.get("_output"):
        case {"api": str(api), "model": str(model), "items": list(items), "prefix": str(prefix)}:
            if items and all(isinstance(item, dict) for item in items):
                parts.append(NativeOutput(api, model, tuple(items), prefix))
    provider_fields = _other_fields(record, _MESSAGE_KEYS)
    if provider_fields:
        parts.append(ProviderData(provider_fields))
    return Message(
        role=record["role"],
        parts=tuple(parts),
        call_id=as_text(record.get("tool_call_id")),
        is_error=record["role"] == "tool" and as_text(content).startswith(ERROR_PREFIX),
        origin=as_text(record.get("_endpoint")),
        title=as_text(record.get("_title")),
        request=as_text(record.get("_request")),
        needs_no_answer=bool(record.get("_needs_no_answer")),
        reminders=tuple(strings_in(record.get("_reminders"))),
        from_hook=bool(record.get("_from_hook")),
    )


def _images_from_json(records: object) -> list[Image]:
    images = []
    if isinstance(records, list):
        for record in records:
            match record:
                case {"media_type": str(media_type), "data": str(data)}:
                    images.append(Image(media_type, data))
    return images


def _content_parts(content: Any) -> list[Part]:
    if isinstance(content, list | tuple):
        return [RawContent(item) for item in content]
    return list(text_parts(as_text(content)))


def _call_to_json(call: ToolCall) -> JsonObject:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function, **call.provider_fields}


def _call_from_json(record: JsonObject) -> ToolCall:
    function = record.get("function")
    if not isinstance(function, dict):
        function = {}
    return ToolCall(
        id=as_text(record["id"]),
        name=as_text(function.get("name")),
        arguments=as_text(function.get("arguments")),
        provider_fields=_other_fields(record, _CALL_KEYS),
    )


def _other_fields(record: JsonObject, known_keys: frozenset[str]) -> JsonObject:
    return {key: value for key, value in record.items() if key not in known_keys}
