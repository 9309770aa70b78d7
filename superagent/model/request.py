"""What a model is asked, whatever the protocol."""

from collections.abc import Sequence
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
