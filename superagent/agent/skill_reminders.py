"""Keeps skills in force when the messages that loaded them are summarised."""

import json
from collections.abc import Sequence
from contextlib import suppress

from superagent.core.messages import Message
from superagent.core.text import cut_middle, one_line
from superagent.hooks.skills import SKILL_HEADING

MAX_REMINDERS = 5


def skill_reminders(summarised: Sequence[Message], max_characters: int) -> tuple[str, ...]:
    """Return what a summary of these messages must say about the latest skills in them."""
    failed_calls = {message.call_id for message in summarised if message.is_error}
    found: list[str] = []
    for message in summarised:
        found += message.reminders
        if message.title.lstrip().startswith("/") and message.text.startswith(SKILL_HEADING):
            # The model may not be allowed to load a skill that the user ran, so its text is kept.
            found.append(f"Earlier I ran this skill:\n\n{cut_middle(message.text, max_characters)}")
        for call in message.calls:
            if call.name == "skill" and call.id not in failed_calls and '"name"' in call.arguments:
                found.append(
                    f'The skill "{_skill_name(call.arguments)}" was in use, and its text is no longer here. '
                    "If it still applies, load it again with the skill tool."
                )

    kept: list[str] = []
    room = 2 * max_characters
    for reminder in dict.fromkeys(reversed(found)):
        if len(reminder) <= room and len(kept) < MAX_REMINDERS:
            kept.insert(0, reminder)
            room -= len(reminder)
    return tuple(kept)


def _skill_name(arguments: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return one_line(str(json.loads(arguments)["name"]))
    return one_line(arguments)
