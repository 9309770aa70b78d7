"""The messages of a conversation, in a form that belongs to no provider's API."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Literal

from superagent.core.frozen import frozen
from superagent.core.text import JsonObject

Role = Literal["system", "user", "assistant", "tool"]


@frozen
class Text:
    text: str


@frozen
class Image:
    """A picture in a user's message or a tool's result. `core/images.py` makes one from bytes or a file."""

    media_type: str
    data: str = field(repr=False)  # Base64.


@frozen
class ToolCall:
    """A call that the model made, as the history keeps it."""

    id: str
    name: str
    arguments: str  # A JSON object, as text.
    provider_fields: JsonObject = field(default_factory=dict)  # As in `ProviderData`.


@frozen
class ProviderData:
    """Fields that only a protocol understands, such as signed reasoning. See `Message.origin`."""

    fields: JsonObject


@frozen
class NativeOutput:
    """A response's items as its protocol wrote them, reasoning included. See `Message.origin`."""

    api: str
    model: str
    items: tuple[JsonObject, ...]
    prefix: str = ""  # A digest of the request, where the items are valid only after the same content.


@frozen
class RawContent:
    """An item of a content list that a Python hook gave to `HookHelpers.call`. It is sent as it is."""

    item: object


Part = Text | Image | ToolCall | ProviderData | NativeOutput | RawContent


@frozen
class Message:
    role: Role
    parts: tuple[Part, ...] = ()
    call_id: str = ""  # The call that a tool message answers.
    is_error: bool = False  # Whether that call failed.
    origin: str = ""  # Identifies the server that sent the provider data. No other server may get it.
    title: str = ""  # What the user typed, when the text is more than that.
    request: str = ""  # The unfinished request that a summary carries on.
    needs_no_answer: bool = False  # Marks a summary of finished work.
    reminders: tuple[str, ...] = ()  # What a summary says of the skills in use. The next one repeats it.
    from_hook: bool = False  # A hook added it, so it does not mean that the user broke off a turn.
    # For an answer of this run: who gave it, and the fields of its `Usage`.
    model: str = field(default="", compare=False)
    usage: Mapping[str, int] | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


def text_parts(text: str) -> tuple[Part, ...]:
    """Return the parts that hold a text. An empty text has none."""
    if not text:
        return ()
    return (Text(text),)


def text_message(role: Role, text: str) -> Message:
    return Message(role, text_parts(text))


def tool_message(call_id: str, text: str, *, is_error: bool = False, images: Sequence[Image] = ()) -> Message:
    return Message("tool", (*text_parts(text), *images), call_id=call_id, is_error=is_error)
