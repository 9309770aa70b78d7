"""Finds the command that a line names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from superagent.commands.command import Command
from superagent.core.errors import SuperagentError, did_you_mean

# A second slash makes it a path, and so a prompt.
_COMMAND_LINE = re.compile(r"\s*/([^\s/]+)(?:\s+(.*))?", re.DOTALL)


class Invocation(NamedTuple):
    command: Command
    text: str


def command_word(line: str) -> str:
    """The word after the slash; empty for a prompt."""
    return parts[1] if (parts := _COMMAND_LINE.fullmatch(line)) else ""


def find_command(commands: Sequence[Command], line: str) -> Invocation | None:
    """None for a prompt."""
    if not (parts := _COMMAND_LINE.fullmatch(line)):
        return None
    word, text = parts[1], (parts[2] or "").strip()
    for command in commands:
        if word in command.names:
            return Invocation(command, text)
    names = [f"/{name}" for command in commands for name in (command.name, *command.aliases)]
    raise SuperagentError(
        f"Unknown command /{word}.{did_you_mean(f'/{word}', names) or ' /help lists them.'}"
    )


def schedule_refusal(commands: Sequence[Command], line: str) -> str:
    """Why a schedule may not run this line; empty when it may."""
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
    return any(word in each.names for each in commands if word and each.hook)
