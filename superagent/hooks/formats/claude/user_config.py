"""Fills in `${user_config.KEY}` in the words of a plugin's command."""

import shlex
from collections.abc import Sequence

from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.config.keys import Owner
from superagent.hooks.fields import Fields

PLACEHOLDER = lazy_regex(r"\$\{user_config\.([^}]*)\}")


def line_with_values(entry: Fields, words: Sequence[str], owner: Owner) -> str:
    """Return a bash line for the words, in which each value comes from its variable and is never parsed."""
    quoted_words = []
    for word in words:
        quoted = ""
        # Text and keys take turns.
        for index, part in enumerate(PLACEHOLDER.split(word)):
            if index % 2:
                quoted += _reference(entry, part, owner)
            elif part:
                quoted += shlex.quote(part)
        quoted_words.append(quoted or "''")
    return " ".join(quoted_words)


def _reference(entry: Fields, name: str, owner: Owner) -> str:
    for key in owner.keys:
        if key.name == name and key.required:
            return f'"${{{key.variable}?is not set. See superagent ih config}}"'
        if key.name == name:
            return f'"${{{key.variable}}}"'
    raise entry.error("command", f'"{name}" is no key of a plugin\'s "userConfig". Declare it there.')
