"""Encodes a conversation for Chat Completions as the strictest servers want it, each message once."""

from collections.abc import Sequence

from superagent.core.messages import Message, ProviderData, RawContent, ToolCall
from superagent.core.text import JsonObject, clean_json, compact_json
from superagent.model.providers import ModelChoice
from superagent.model.request import ToolDefinition

# One provider needs these back, and the others reject them.
PROVIDER_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")

# Some chat templates refuse a user message after a tool result. Joining the two would make the user's words
# look like a tool's output, which models are taught not to obey.
_BRIDGE = {"role": "assistant", "content": "(I stopped here.)"}


class RequestEncoder:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._origin = choice.origin
        self._messages: list[Message] = []
        self._encoded_messages: list[bytes] = []
        self._last_sent: JsonObject = {}
        self._tools: list[ToolDefinition] = []
        self._encoded_tools = b""

    def encode(
        self, messages: Sequence[Message], tools: Sequence[ToolDefinition], options: JsonObject
    ) -> bytes:
        """Return the request's body, reusing what was encoded for the previous one."""
        self._update_messages(messages)
        self._update_tools(tools)
        head = _encode({"model": self._choice.name, "stream": True} | options).removesuffix(b"}")
        history = b",".join(self._encoded_messages)
        return b"".join((head, self._encoded_tools, b',"messages":[', history, b"]}"))

    def _update_messages(self, messages: Sequence[Message]) -> None:
        # Lists compare by identity first, so an unchanged history costs a pointer a message.
        if list(messages[: len(self._messages)]) != self._messages:
            self._messages = []
            self._encoded_messages = []
            self._last_sent = {}
        for message in messages[len(self._messages) :]:
            self._append(_message_json(message, is_own=message.origin == self._origin))
            self._messages.append(message)

    def _update_tools(self, tools: Sequence[ToolDefinition]) -> None:
        if list(tools) == self._tools:
            return
        self._tools = list(tools)
        self._encoded_tools = b""
        if tools:
            self._encoded_tools = b',"tools":' + _encode([_tool_json(tool) for tool in tools])

    def _append(self, message: JsonObject) -> None:
        """Add a message, keeping to the order of roles that chat templates demand."""
        previous_role = self._last_sent.get("role")
        if message["role"] == "system" and previous_role not in (None, "system"):
            message["role"] = "user"
        role = message["role"]

        if role == previous_role and role in ("system", "user"):
            message["content"] = _join_content(self._last_sent["content"], message["content"])
            self._encoded_messages.pop()
        elif role == "user" and previous_role == "tool":
            self._append(dict(_BRIDGE))
        if role == "assistant" and self._choice.provider == "deepseek":
            message.setdefault("reasoning_content", "")  # It wants the key on another model's messages too.
        self._encoded_messages.append(_encode(message))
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
    if message.calls:
        return text or None
    if message.role != "tool" and not text.strip():
        return "(empty)"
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
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _sendable(fields: JsonObject, is_own: bool) -> JsonObject:
    """Leave out private fields, and those of another provider."""
    dropped = () if is_own else PROVIDER_FIELDS
    return {key: value for key, value in fields.items() if key not in dropped and not key.startswith("_")}


def _encode(value: object) -> bytes:
    text = compact_json(value)
    if "\\u0000" in text:  # JSON can hold a NUL, but servers refuse it.
        text = compact_json(clean_json(value))
    return text.encode()
