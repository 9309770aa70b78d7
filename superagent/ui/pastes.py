"""Stands a short placeholder in for a large paste, which would make every later key slow."""

import re

from superagent.core.text import count

LARGE_PASTE_CHARACTERS = 5_000

_PLACEHOLDER = re.compile(r"\[Pasted text #\d+: [\d,]+ \w+\]")


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def shorten(self, pasted: str) -> str:
        """Return what to put in the draft."""
        text = pasted.replace("\r\n", "\n").replace("\r", "\n")
        if len(text) <= LARGE_PASTE_CHARACTERS:
            return text
        lines = text.rstrip("\n").count("\n") + 1
        size = count(lines, "line")
        if lines == 1:
            size = count(len(text), "character")
        placeholder = f"[Pasted text #{len(self._texts) + 1}: {size}]"
        self._texts[placeholder] = text
        return placeholder

    def expand(self, draft: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._texts.get(match[0], match[0]), draft)

    def placeholder_ending(self, text: str) -> str:
        """Return the placeholder that the text ends with, or ""."""
        for placeholder in self._texts:
            if text.endswith(placeholder):
                return placeholder
        return ""
