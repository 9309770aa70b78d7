"""Encodes a conversation as the input items of the Responses API."""

from collections.abc import Sequence

from superagent.core.messages import Image, Message, RawContent, Text, ToolCall
from superagent.core.text import JsonObject
from superagent.model.protocols.history import HistoryEncoder
from superagent.model.protocols.wire import EMPTY, as_object, chat_image_url, data_url, encode_json
from superagent.model.providers import ModelChoice
from superagent.model.request import ToolDefinition
from superagent.model.response import sendable_name
from superagent.model.tool_schemas import sendable_schema


class InputEncoder(HistoryEncoder):
    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        self._items: list[bytes] = []
        self._tools: list[ToolDefinition] = []
        self._encoded_tools = b""

    def encode(
        self, messages: Sequence[Message], tools: Sequence[ToolDefinition], options: JsonObject
    ) -> bytes:
        """Return the request's body, reusing what was encoded for the previous one."""
        fields = {"model": self._choice.name, "stream": True} | options
        if len(messages) > 1 and messages[0].role == "system" and messages[0].text:
            fields["instructions"] = messages[0].text
            messages = messages[1:]
        self._update_messages(messages)
        self._update_tools(list(tools))
        head = encode_json(fields).removesuffix(b"}")
        return b"".join((head, self._encoded_tools, b',"input":[', b",".join(self._items), b"]}"))

    def _update_tools(self, tools: list[ToolDefinition]) -> None:
        if tools == self._tools:
            return
        self._tools = tools
        self._encoded_tools = b""
        if tools:
            self._encoded_tools = b',"tools":' + encode_json([_tool_json(tool) for tool in tools])

    def _clear(self) -> None:
        self._items = []

    def _append(self, message: Message) -> None:
        if message.role == "assistant":
            items = self._assistant_items(message)
        elif message.role == "tool":
            items = [self._result_item(message)]
        elif message.role == "system" and not self._items:
            items = [{"role": "system", "content": _content(message)}]
        else:
            # Local servers' chat templates take a system message only at the start.
            items = [{"role": "user", "content": _content(message)}]
        self._items += [encode_json(item) for item in items]

    def _assistant_items(self, message: Message) -> list[JsonObject]:
        calls = [self._call_item(call) for call in message.calls]
        output = self._own_output(message)
        if output is None:
            text = "".join(str(item.get("text", "")) for item in _content_items(message))
            if calls and not text.strip():
                return calls
            return [{"type": "message", "role": "assistant", "content": text or EMPTY}, *calls]

        self._replayed.append(output)
        items = []
        for item in output.items:
            if item.get("type") != "function_call":
                items.append(item)
            elif calls:
                # The stored item has its own arguments, unless they were broken.
                call = calls.pop(0)
                items.append(call | item | {"call_id": call["call_id"], "name": call["name"]})
        return items + calls

    def _call_item(self, call: ToolCall) -> JsonObject:
        return {
            "type": "function_call",
            "call_id": self._call_ids.for_call(call.id),
            "name": sendable_name(call.name),
            "arguments": call.arguments,
        }

    def _result_item(self, message: Message) -> JsonObject:
        call_id = self._call_ids.for_result(message.call_id)
        return {"type": "function_call_output", "call_id": call_id, "output": _content(message)}


def _content(message: Message) -> str | list[JsonObject]:
    if any(isinstance(part, Image | RawContent) for part in message.parts):
        return _content_items(message)
    return message.text or EMPTY


def _content_items(message: Message) -> list[JsonObject]:
    items = []
    for part in message.parts:
        if isinstance(part, Text):
            items.append(_text_item(part.text))
        elif isinstance(part, Image):
            items.append(_image_item(data_url(part)))
        elif isinstance(part, RawContent):
            items.append(_from_chat_item(part.item))
    return items


def _from_chat_item(item: object) -> JsonObject:
    """Translate an item of a hook's content list. One that Chat Completions lacks is sent as it is."""
    if isinstance(item, str):
        return _text_item(item)
    fields = as_object(item)
    if fields.get("type") == "text":
        return _text_item(str(fields.get("text", "")))
    if fields.get("type") == "image_url":
        return _image_item(chat_image_url(fields))
    return fields


def _text_item(text: str) -> JsonObject:
    return {"type": "input_text", "text": text}


def _image_item(url: str) -> JsonObject:
    return {"type": "input_image", "image_url": url, "detail": "auto"}


def _tool_json(tool: ToolDefinition) -> JsonObject:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": sendable_schema(tool.parameters),
        "strict": False,  # Strict mode would make every optional argument required.
    }
