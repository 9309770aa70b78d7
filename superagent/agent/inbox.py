"""What hooks have added for the model, waiting for a place in the history where it may stand."""

from superagent.agent.conversation import Conversation
from superagent.core.messages import Message
from superagent.core.text import join_paragraphs


class Inbox:
    def __init__(self) -> None:
        self._context: list[str] = []
        self._messages: list[Message] = []
        self._keys: set[str] = set()

    def add_context(self, text: str) -> None:
        self._context.append(text)

    def add_message(self, message: Message, key: str, *, once: bool) -> None:
        """Queue a message. With `once`, skip it if an earlier one had the same key."""
        if once and key in self._keys:
            return
        self._keys.add(key)
        self._messages.append(message)

    def with_context(self, *texts: str) -> str:
        """Join the texts and the waiting context, which then no longer waits.

        Some servers take no system message but the first, so context joins a message that is due.
        """
        waiting = self._context
        self._context = []
        return join_paragraphs(*texts, *waiting)

    def deliver(self, conversation: Conversation) -> None:
        """Append the queued messages. Call this only when no tool call waits for its result."""
        while self._messages:
            conversation.append(self._messages.pop(0))
