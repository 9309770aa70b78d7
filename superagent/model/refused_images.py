"""Puts a note in the place of each image that a model has refused, so that the conversation can go on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from superagent.core.messages import Image, Message, Text

NOTE = "\n[An image is left out here, because this model did not accept it.]"

# The last is how a server that knows only text complains of a content list.
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal|(must be|expected) a string", re.IGNORECASE)


class RefusedImages:
    """Each new image gets its own try, since the fault may lie with one file and not with the model."""

    def __init__(self) -> None:
        self._images: set[Image] = set()

    def blame(self, messages: Sequence[Message], complaint: str) -> bool:
        """If the complaint is about these messages' images, remember them and return True."""
        if not _ABOUT_IMAGES.search(complaint):
            return False
        images = [image for message in messages for image in message.images]
        self._images.update(images)
        return bool(images)

    def replace_in(self, messages: Sequence[Message]) -> Sequence[Message]:
        if not self._images:
            return messages
        return [self._with_notes(message) for message in messages]

    def _with_notes(self, message: Message) -> Message:
        if self._images.isdisjoint(message.images):
            return message
        parts = list(message.parts)
        for position, part in enumerate(parts):
            if isinstance(part, Image) and part in self._images:
                parts[position] = Text(NOTE)
        return replace(message, parts=tuple(parts))
