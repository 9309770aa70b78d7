"""What a model is asked, whatever the protocol."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from superagent.core.messages import Message
from superagent.core.text import JsonObject


class ToolDefinition(NamedTuple):
    """What the model is told about a tool."""

    name: str
    description: str
    parameters: JsonObject  # A JSON Schema.


class ModelRequest(NamedTuple):
    messages: Sequence[Message]
    tools: Sequence[ToolDefinition] = ()
    max_tokens: int | None = None
    sampling: Mapping[str, object] = MappingProxyType(
        {}
    )  # Such as `temperature`, by Chat Completions' names.
    cache_key: str = ""  # The same for all the requests of a conversation.
    context_window: int = 0  # As far as it is known by now.
