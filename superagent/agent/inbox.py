"""What hooks have added for the model, waiting for a place in the history where it may stand."""

from superagent.agent.conversation import Conversation
from superagent.core.text import JsonObject


class Inbox:
    def __init__(self) -> None:
        self._context: list[str] = []
        self._messages: list[JsonObject] = []
        self._keys: set[str] = set()

    def add_context(self, text: str) -> None:
        self._context.append(text)

    def add_message(self, role: str, content: str, key: str, once: bool) -> None:
        if not (once and key in self._keys):
            self._keys.add(key)
            self._messages.append({"role": role, "content": content})

    def with_context(self, *texts: str) -> str:
        """Some servers take no system message but the first, so context joins a message that is due."""
        waiting, self._context = self._context, []
        return "\n\n".join(filter(None, (*texts, *waiting)))

    def deliver(self, conversation: Conversation) -> None:
        """Only where no tool call waits for its result."""
        while self._messages:
            conversation.append(self._messages.pop(0))
