"""What the Messages and Responses encoders share in sending a history that any protocol may have begun."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from hashlib import sha256

from superagent.core.lazy_regex import lazy_regex
from superagent.core.messages import Message, NativeOutput
from superagent.model.providers import ModelChoice

_VALID_CALL_ID = lazy_regex(r"[A-Za-z0-9_-]{1,64}")


class CallIds:
    """Gives each call an id that is valid, and unique in the conversation. Some servers' ids are neither."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._replaced: dict[str, str] = {}

    def for_call(self, call_id: str) -> str:
        sent_id = call_id
        if call_id in self._used or not _VALID_CALL_ID.fullmatch(call_id):
            seed = f"{len(self._used)} {call_id}"  # The same history gets the same ids, so caches hit.
            sent_id = "call_" + sha256(seed.encode(errors="replace")).hexdigest()[:24]
            self._replaced[call_id] = sent_id
        self._used.add(sent_id)
        return sent_id

    def for_result(self, call_id: str) -> str:
        return self._replaced.get(call_id, call_id)


class HistoryEncoder(ABC):
    """Encodes each message once, for as long as the history only grows."""

    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice
        self._origin = choice.origin
        self._messages: list[Message] = []
        self._call_ids = CallIds()
        self._replayed: list[NativeOutput] = []
        self._refused: list[NativeOutput] = []

    def stop_replaying(self) -> bool:
        """Leave out from now on the reasoning that the last request held. Return whether it held any."""
        if not self._replayed:
            return False
        self._refused += self._replayed
        self._forget()
        return True

    @abstractmethod
    def _clear(self) -> None:
        """Drop what is encoded."""

    @abstractmethod
    def _append(self, message: Message) -> None:
        """Encode the next message."""

    def _forget(self) -> None:
        self._messages = []
        self._call_ids = CallIds()
        self._replayed = []
        self._clear()

    def _update_messages(self, messages: Sequence[Message]) -> None:
        # Lists compare by identity first, so an unchanged history costs a pointer a message.
        if list(messages[: len(self._messages)]) != self._messages:
            self._forget()
        for message in messages[len(self._messages) :]:
            self._append(message)
            self._messages.append(message)

    def _own_output(self, message: Message) -> NativeOutput | None:
        """Return the message as the server wrote it, if this server and this maker's model did."""
        if message.origin != self._origin:
            return None
        for part in message.parts:
            if not isinstance(part, NativeOutput) or part.api != self._choice.api:
                continue
            # One gateway may stand in front of several providers.
            if _family(part.model) == _family(self._choice.name) and part not in self._refused:
                return part
        return None


def _family(model: str) -> str:
    """Return the first word of a model's own name, such as claude or gpt."""
    return model.rpartition("/")[2].partition("-")[0]
