"""Encodes a conversation as the strictest servers want it, each message once."""

import hashlib
from collections.abc import Sequence

from superagent.core.text import JsonObject, clean_json, compact_json
from superagent.model.providers import ModelChoice

# One provider needs these back, and the others reject them.
PROVIDER_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")

# Some chat templates refuse a user message after a tool result. Joining the two would make the user's words
# look like a tool's output, which models are taught not to obey.
_BRIDGE = {"role": "assistant", "content": "(I stopped here.)"}


def endpoint_tag(base_url: str) -> str:
    """Stored in place of the address, which may hold a password."""
    return hashlib.sha256(base_url.encode(errors="replace")).hexdigest()[:12]


class RequestEncoder:
    def __init__(self, choice: ModelChoice) -> None:
        self.endpoint = endpoint_tag(choice.base_url)
        self._choice = choice
        self._messages: list[JsonObject] = []
        self._encoded: list[bytes] = []
        self._last: JsonObject = {}
        self._tools: list[JsonObject] = []
        self._encoded_tools = b""

    def encode(
        self, messages: Sequence[JsonObject], tools: Sequence[JsonObject], options: JsonObject
    ) -> bytes:
        # Lists compare by identity first, so an unchanged history costs a pointer a message.
        if list(messages[: len(self._messages)]) != self._messages:
            self._messages, self._encoded, self._last = [], [], {}
        for message in messages[len(self._messages) :]:
            self._add(self._outgoing(message))
            self._messages.append(message)
        if list(tools) != self._tools:
            self._tools = list(tools)
            self._encoded_tools = b',"tools":' + _encode(self._tools) if tools else b""
        head = _encode({"model": self._choice.name, "stream": True} | options)[:-1]
        return b"".join((head, self._encoded_tools, b',"messages":[', b",".join(self._encoded), b"]}"))

    def _outgoing(self, message: JsonObject) -> JsonObject:
        dropped = () if message.get("_endpoint") == self.endpoint else PROVIDER_FIELDS
        outgoing = _without(message, dropped)
        if calls := outgoing.pop("tool_calls", None):
            outgoing["tool_calls"] = [_without(call, dropped) for call in calls]
            outgoing["content"] = outgoing.get("content") or None
        elif outgoing["role"] != "tool" and not str(outgoing.get("content") or "").strip():
            outgoing["content"] = "(empty)"
        return outgoing

    def _add(self, message: JsonObject) -> None:
        previous = self._last.get("role")
        if message["role"] == "system" and previous not in (None, "system"):
            message["role"] = "user"
        if message["role"] == previous and previous in ("system", "user"):
            message["content"] = f"{self._last['content']}\n\n{message['content']}"
            self._encoded.pop()
        elif (previous, message["role"]) == ("tool", "user"):
            self._add(dict(_BRIDGE))
        if message["role"] == "assistant" and self._choice.provider == "deepseek":
            message.setdefault("reasoning_content", "")  # It wants the key on another model's messages too.
        self._encoded.append(_encode(message))
        self._last = message


def _without(record: JsonObject, dropped: Sequence[str]) -> JsonObject:
    return {key: value for key, value in record.items() if key not in dropped and not key.startswith("_")}


def _encode(value: object) -> bytes:
    text = compact_json(value)
    if "\\u0000" in text:
        text = compact_json(clean_json(value))
    return text.encode()
