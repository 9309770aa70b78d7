"""Encodes a conversation for Chat Completions as the strictest servers want it, each message once."""

from collections.abc import Sequence

from superagent.core.messages import Image, Message, ProviderData, RawContent, ToolCall
from superagent.core.text import JsonObject
from superagent.model.protocols.wire import CACHE_MARKER, EMPTY, as_object, data_url, encode_json
from superagent.model.providers import ModelChoice
from superagent.model.request import ToolDefinition
from superagent.model.tool_schemas import sendable_schema

# One provider needs these back, and the others reject them.
PROVIDER_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")

# Some chat templates refuse a user message after a tool result. Joining the two would make the user's words
# look like a tool's output, which models are taught not to obey.
_BRIDGE = {"role": "assistant", "content": "(I stopped here.)"}
_RESULT_IMAGES = "The images in the tool results above:"


class RequestEncoder:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._origin = choice.origin
        self._messages: list[Message] = []
        self._encoded_messages: list[bytes] = []
        self._last_sent: JsonObject = {}
        self._tools: list[ToolDefinition] = []
        self._encoded_tools = b""
        self._marks_cache = _needs_cache_markers(choice)
        self._marked_first = b""
        self._always_bridges = False
        self._has_user_after_tool = False

    def encode(
        self, messages: Sequence[Message], tools: Sequence[ToolDefinition], options: JsonObject
    ) -> bytes:
        """Return the request's body, reusing what was encoded for the previous one."""
        self._update_messages(messages)
        self._update_tools(tools)
        head = encode_json({"model": self._choice.name, "stream": True} | options).removesuffix(b"}")
        encoded = self._encoded_messages
        if self._marks_cache and tools:  # A request without tools is never continued.
            encoded = [*encoded[:-1], encode_json(_with_cache_marker(self._last_sent))]
            encoded[0] = self._marked_first
        return b"".join((head, self._encoded_tools, b',"messages":[', b",".join(encoded), b"]}"))

    def separate_user_from_tool(self) -> bool:
        """Put the bridge before hooks' messages and images too. Return whether that changes anything."""
        if not self._has_user_after_tool:
            return False
        self._always_bridges = True
        self._forget()
        return True

    def _forget(self) -> None:
        self._messages = []
        self._encoded_messages = []
        self._last_sent = {}
        self._has_user_after_tool = False

    def _update_messages(self, messages: Sequence[Message]) -> None:
        # Lists compare by identity first, so an unchanged history costs a pointer a message.
        if list(messages[: len(self._messages)]) != self._messages:
            self._forget()
        images: list[Image] = []
        for message in messages[len(self._messages) :]:
            if message.role == "tool":
                images += message.images
            else:
                self._append_result_images(images)
                images = []
            record = _message_json(message, is_own=message.origin == self._origin)
            self._append(record, is_typed=not message.from_hook)
            self._messages.append(message)
        self._append_result_images(images)

    def _append_result_images(self, images: list[Image]) -> None:
        """A tool message can hold only text, so its images follow the last result."""
        if images:
            content = [*_content_items(_RESULT_IMAGES), *(_image_item(image) for image in images)]
            self._append({"role": "user", "content": content})

    def _update_tools(self, tools: Sequence[ToolDefinition]) -> None:
        if list(tools) == self._tools:
            return
        self._tools = list(tools)
        self._encoded_tools = b""
        if tools:
            self._encoded_tools = b',"tools":' + encode_json([_tool_json(tool) for tool in tools])

    def _append(self, message: JsonObject, *, is_typed: bool = False) -> None:
        """Add a message, keeping to the order of roles that chat templates demand."""
        previous_role = self._last_sent.get("role")
        if message["role"] == "system" and previous_role not in (None, "system"):
            message["role"] = "user"
        role = message["role"]

        if role == previous_role and role in ("system", "user"):
            message["content"] = _join_content(self._last_sent["content"], message["content"])
            self._encoded_messages.pop()
        elif role == "user" and previous_role == "tool":
            if is_typed or self._always_bridges:
                self._append(dict(_BRIDGE))
            else:
                self._has_user_after_tool = True
        if role == "assistant" and self._choice.provider == "deepseek":
            message.setdefault("reasoning_content", "")  # It wants the key on another model's messages too.
        if self._marks_cache and message["content"]:
            # Only a list can hold a marker, and a message must keep its form once the marker has moved on.
            message["content"] = _content_items(message["content"])
        if self._marks_cache and not self._encoded_messages:
            self._marked_first = encode_json(_with_cache_marker(message))
        self._encoded_messages.append(encode_json(message))
        self._last_sent = message


def _message_json(message: Message, *, is_own: bool) -> JsonObject:
    """Convert one message. `is_own` says that this server sent its provider data."""
    record: JsonObject = {"role": message.role}
    if message.role == "tool":
        record["tool_call_id"] = message.call_id
    record["content"] = _content(message)
    for part in message.parts:
        if isinstance(part, ProviderData):
            record |= _sendable(part.fields, is_own)
    if message.calls:
        record["tool_calls"] = [_call_json(call, is_own) for call in message.calls]
    return record


def _content(message: Message) -> str | list[object] | None:
    raw_content = [part.item for part in message.parts if isinstance(part, RawContent)]
    if raw_content:
        return raw_content
    text = message.text
    if message.role != "tool" and message.images:
        return [*_content_items(text or EMPTY), *(_image_item(image) for image in message.images)]
    if message.calls:
        return text or None
    if message.role != "tool" and not text.strip():
        return EMPTY
    return text


def _join_content(first: str | list[object], second: str | list[object]) -> str | list[object]:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return _content_items(first) + _content_items(second)


def _content_items(content: str | list[object]) -> list[object]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content


def _call_json(call: ToolCall, is_own: bool) -> JsonObject:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function} | _sendable(call.provider_fields, is_own)


def _tool_json(tool: ToolDefinition) -> JsonObject:
    parameters = sendable_schema(tool.parameters)
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _sendable(fields: JsonObject, is_own: bool) -> JsonObject:
    """Leave out private fields, and those of another provider."""
    dropped = () if is_own else PROVIDER_FIELDS
    return {key: value for key, value in fields.items() if key not in dropped and not key.startswith("_")}


def _image_item(image: Image) -> JsonObject:
    return {"type": "image_url", "image_url": {"url": data_url(image)}}


def _with_cache_marker(message: JsonObject) -> JsonObject:
    if not message["content"]:
        return message
    *items, last = _content_items(message["content"])
    return message | {"content": [*items, as_object(last) | CACHE_MARKER]}


def _needs_cache_markers(choice: ModelChoice) -> bool:
    """Claude caches nothing unless asked, and OpenRouter passes the markers on."""
    is_openrouter = choice.provider == "openrouter" or "//openrouter.ai/" in choice.base_url
    return is_openrouter and "claude" in choice.name
