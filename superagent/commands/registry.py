"""Finds the command that a line names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from superagent.commands.command import Command
from superagent.core.errors import SuperagentError, did_you_mean
from superagent.core.lazy_regex import lazy_regex

# A second slash makes it a path, and so a prompt.
_COMMAND_LINE = lazy_regex(r"\s*/(?P<word>[^\s/]+)(?:\s+(?P<text>.*))?", re.DOTALL)


class Invocation(NamedTuple):
    command: Command
    text: str


def command_word(line: str) -> str:
    """Return the word after the slash, or "" if the line is a prompt."""
    match = _COMMAND_LINE.fullmatch(line)
    if not match:
        return ""
    return match["word"]


def find_command(commands: Sequence[Command], line: str) -> Invocation | None:
    """Return the line's command and the text after it, or None for a prompt. An unknown command raises."""
    match = _COMMAND_LINE.fullmatch(line)
    if not match:
        return None
    word = match["word"]
    text = match["text"] or ""
    for command in commands:
        if word in command.names:
            return Invocation(command, text.strip())

    known = []
    for command in commands:
        known += [f"/{name}" for name in (command.name, *command.aliases)]
    hint = did_you_mean(f"/{word}", known) or " /help lists them."
    raise SuperagentError(f"Unknown command /{word}.{hint}")


def schedule_refusal(commands: Sequence[Command], line: str) -> str:
    """Return why a schedule may not run this line, or "" if it may."""
    try:
        found = find_command(commands, line)
        if found and found.command.name == "skill":
            found = find_command(commands, f"/skill-{found.text}")
    except SuperagentError as error:
        return str(error)
    if found is None or found.command.schedulable:
        return ""
    return (
        f"/{found.command.name} cannot be scheduled. A schedule runs only prompts, hook commands, "
        "skills that the model may use, /help, /context and /compact."
    )


def is_hook_command(commands: Sequence[Command], line: str) -> bool:
    word = command_word(line)
    if not word:
        return False
    return any(word in command.names for command in commands if command.hook)
