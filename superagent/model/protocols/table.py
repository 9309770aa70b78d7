"""The protocols, by the name that `ModelChoice.api` holds."""

from collections.abc import Callable

from superagent.model.protocols.anthropic import AnthropicMessages
from superagent.model.protocols.base import ModelProtocol
from superagent.model.protocols.chat import ChatCompletions
from superagent.model.protocols.responses import Responses
from superagent.model.providers import ModelChoice

PROTOCOLS: dict[str, Callable[[ModelChoice], ModelProtocol]] = {
    "chat": ChatCompletions,
    "responses": Responses,
    "messages": AnthropicMessages,
}
