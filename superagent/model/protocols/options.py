"""Keeps out of requests the options that a server has refused."""

import re
from collections.abc import Mapping

from superagent.core.text import JsonObject
from superagent.model.failures import OptionsChanged
from superagent.model.providers import ModelChoice

# The request is as good without these, so the user is not told.
_OUR_OWN = ("stream_options", "thinking", "summary", "include", "prompt_cache_key")


class Options:
    """Models differ in the options that they take, and most servers tell only by refusing one."""

    def __init__(self, choice: ModelChoice, patterns: Mapping[str, str]) -> None:
        """`patterns` has the words by which a complaint names an option, where that is not by its name."""
        self._choice = choice
        self._patterns = patterns
        self._sent: list[str] = []
        self._refused: set[str] = set()

    def accepted(self, wanted: JsonObject) -> JsonObject:
        """Return the wanted options that have not been refused."""
        options = {name: value for name, value in wanted.items() if name not in self._refused}
        self._sent += [name for name in options if name not in self._sent]
        return options

    def drop_named_in(self, complaint: str) -> OptionsChanged | None:
        """Stop sending the first option that the complaint names. Return None if it names none."""
        for name in self._sent:
            pattern = self._patterns.get(name, rf"\b{name}\b")
            if name in self._refused or not re.search(pattern, complaint, re.IGNORECASE):
                continue
            self._refused.add(name)
            if name in _OUR_OWN:
                return OptionsChanged()
            return OptionsChanged(f"{self._choice} refused {name}, so it is left out: {complaint}")
        return None
