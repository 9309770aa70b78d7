"""Encodes a conversation for the Messages API, with cache markers and the thinking that is still valid."""

from collections.abc import Sequence
from hashlib import sha256

from superagent.core.messages import Image, Message, RawContent, Text, ToolCall
from superagent.core.text import JsonObject, join_paragraphs
from superagent.model.protocols.history import HistoryEncoder
from superagent.model.protocols.wire import CACHE_MARKER, EMPTY, as_object, chat_image_url, encode_json
from superagent.model.providers import ModelChoice
from superagent.model.request import ToolDefinition
from superagent.model.response import parse_arguments, sendable_name
from superagent.model.tool_schemas import sendable_schema

# The server looks only 20 blocks back from a marker, and many parallel calls make more than that.
# So the end of the previous request is marked too, which is two messages back.
_MARKED_TAIL = 3
_MARKER = b"," + encode_json(CACHE_MARKER).removeprefix(b"{")


class MessagesEncoder(HistoryEncoder):
    """A thinking block is valid only after exactly the content that it first followed.

    So the encoder keeps a digest of all that it has encoded. A response stores the digest of its request,
    and its thinking is sent back only where the two agree.
    """

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        self._system = ""
        self._tools: list[ToolDefinition] = []
        self._encoded_tools = b""
        self._clear()

    @property
    def prefix_digest(self) -> str:
        """The digest of the latest request, without its cache markers."""
        return self._digest.hexdigest()[:16]

    def encode(
        self, messages: Sequence[Message], tools: Sequence[ToolDefinition], options: JsonObject
    ) -> bytes:
        """Return the request's body, reusing what was encoded for the previous one."""
        system = _leading_system_messages(messages)
        self._update_head(join_paragraphs(*(_text_of(message) for message in system)), list(tools))
        self._update_messages(messages[len(system) :])

        # Writing to the cache costs extra, and a request without tools is never continued.
        use_cache = bool(tools)
        fields = {"model": self._choice.name, "stream": True} | options
        if self._system and use_cache:
            fields["system"] = [{"type": "text", "text": self._system} | CACHE_MARKER]
        elif self._system:
            fields["system"] = [{"type": "text", "text": self._system}]
        tail = [_join(role, blocks, marked=use_cache and role == "user") for role, blocks in self._tail]
        head = encode_json(fields).removesuffix(b"}")
        return b"".join(
            (head, self._encoded_tools, b',"messages":[', b",".join(self._finished + tail), b"]}")
        )

    def _update_head(self, system: str, tools: list[ToolDefinition]) -> None:
        if system == self._system and tools == self._tools:
            return
        self._system = system
        self._tools = tools
        self._encoded_tools = b""
        if tools:
            self._encoded_tools = b',"tools":' + encode_json([_tool_json(tool) for tool in tools])
        self._forget()

    def _clear(self) -> None:
        self._finished: list[bytes] = []
        self._tail: list[tuple[str, list[bytes]]] = []  # The role and blocks of the last messages.
        self._digest = sha256(encode_json(self._system) + self._encoded_tools)

    def _append(self, message: Message) -> None:
        role = "user"
        if message.role == "assistant":
            role = "assistant"
            blocks = self._assistant_blocks(message)
        elif message.role == "tool":
            blocks = [self._result_block(message)]
        else:
            blocks = _content_blocks(message) or [_text_block(EMPTY)]

        if not self._tail or self._tail[-1][0] != role:
            self._tail.append((role, []))
        if len(self._tail) > _MARKED_TAIL:
            self._finished.append(_join(*self._tail.pop(0), marked=False))
        for block in blocks:
            encoded = encode_json(block)
            self._tail[-1][1].append(encoded)
            self._digest.update(role.encode() + encoded)

    def _assistant_blocks(self, message: Message) -> list[JsonObject]:
        calls = [self._call_block(call) for call in message.calls]
        output = self._own_output(message)
        if output is None or output.prefix != self.prefix_digest:
            return _content_blocks(message) + calls or [_text_block(EMPTY)]

        self._replayed.append(output)
        blocks = []
        for block in output.items:
            if block.get("type") != "tool_use":
                blocks.append(block)
            elif calls:
                blocks.append(calls.pop(0))
        return blocks + calls

    def _call_block(self, call: ToolCall) -> JsonObject:
        args, _ = parse_arguments(call.arguments)
        call_id = self._call_ids.for_call(call.id)
        return {"type": "tool_use", "id": call_id, "name": sendable_name(call.name), "input": args}

    def _result_block(self, message: Message) -> JsonObject:
        block: JsonObject = {"type": "tool_result", "tool_use_id": self._call_ids.for_result(message.call_id)}
        if message.images:
            block["content"] = _content_blocks(message)
        else:
            block["content"] = message.text or EMPTY
        if message.is_error:
            block["is_error"] = True
        return block


def _leading_system_messages(messages: Sequence[Message]) -> Sequence[Message]:
    """The last message never counts, since the API needs at least one besides the system prompt."""
    count = 0
    while count < len(messages) - 1 and messages[count].role == "system":
        count += 1
    return messages[:count]


def _text_of(message: Message) -> str:
    return join_paragraphs(*(str(block.get("text", "")) for block in _content_blocks(message)))


def _join(role: str, blocks: list[bytes], *, marked: bool) -> bytes:
    if marked:
        blocks = [*blocks[:-1], blocks[-1].removesuffix(b"}") + _MARKER]
    return b'{"role":"%s","content":[%s]}' % (role.encode(), b",".join(blocks))


def _content_blocks(message: Message) -> list[JsonObject]:
    blocks = []
    for part in message.parts:
        if isinstance(part, Text) and part.text.strip():
            blocks.append(_text_block(part.text))
        elif isinstance(part, Image):
            blocks.append(_image_block({"type": "base64", "media_type": part.media_type, "data": part.data}))
        elif isinstance(part, RawContent):
            blocks.append(_from_chat_item(part.item))
    return blocks


def _from_chat_item(item: object) -> JsonObject:
    """Translate an item of a hook's content list. One that Chat Completions lacks is sent as it is."""
    if isinstance(item, str):
        return _text_block(item)
    block = as_object(item)
    if block.get("type") != "image_url":
        return block
    url = chat_image_url(block)
    media_type, mark, data = url.removeprefix("data:").partition(";base64,")
    if mark:
        return _image_block({"type": "base64", "media_type": media_type, "data": data})
    return _image_block({"type": "url", "url": url})


def _text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _image_block(source: JsonObject) -> JsonObject:
    return {"type": "image", "source": source}


def _tool_json(tool: ToolDefinition) -> JsonObject:
    schema = sendable_schema(tool.parameters)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}
