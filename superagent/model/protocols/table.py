"""The protocols, by the name that `ModelChoice.api` holds. A run imports only the one that it uses."""

from superagent.model.protocols.base import ModelProtocol
from superagent.model.providers import ModelChoice


def make_protocol(choice: ModelChoice) -> ModelProtocol:
    if choice.api == "messages":
        from superagent.model.protocols.anthropic import AnthropicMessages

        return AnthropicMessages(choice)
    if choice.api == "responses":
        from superagent.model.protocols.responses import Responses

        return Responses(choice)
    from superagent.model.protocols.chat import ChatCompletions

    return ChatCompletions(choice)
