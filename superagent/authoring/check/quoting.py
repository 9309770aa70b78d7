"""Finds a folder's path that a command leaves unquoted, where a space in it would split the word."""

import os
import re
from collections.abc import Iterator

from superagent.core.project import Project
from superagent.hooks.definitions import Program
from superagent.hooks.programs import base_environment
from superagent.shell.parse import SimpleCommand, TooDeeplyNested, simple_commands
from superagent.shell.unwrap import unwrap

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_VARIABLE = re.compile(r"\$(?:\{(?P<braced>\w+)(?::?-[^}]*)?\}|(?P<bare>\w+))")
_FOLDER_COMMAND = re.compile(r"(?:\$\(|`)(?:pwd|git rev-parse --show-toplevel)[)`]")
_ASSIGNMENT = re.compile(r"\w+=")
_UNHARMED_BY_SPLITTING = ("[[", "case", "echo")


def unquoted_paths(program: Program, project: Project) -> Iterator[str]:
    """Yield a problem for each unquoted reference to a path that has a space in this checkout."""
    if not isinstance(program.command, str):
        return
    try:
        commands = unwrap(simple_commands(program.command)).commands
    except TooDeeplyNested:
        return
    variables = base_environment(program, "", project)
    for command in commands:
        for word in _split_words(command, program):
            for reference, value in _references(_QUOTED.sub("", word), variables):
                if _is_path_with_a_space(value):
                    yield (
                        f"{reference} is not in quotes, and its value has a space ({value}), so the shell "
                        f'splits it and the command fails. Write "{reference}".'
                    )


def _split_words(command: SimpleCommand, program: Program) -> list[str]:
    """Return the typed words in which the shell splits what a variable holds."""
    words = [word for word in command.typed if not _ASSIGNMENT.match(word)]
    if any(word in _UNHARMED_BY_SPLITTING for word in words[:2]):
        words = []
    if os.path.basename(program.shell) == "bash":  # Only bash splits the target of a redirection.
        words += [redirection for redirection in command.redirections if "<<" not in redirection]
    return words


def _references(unquoted: str, variables: dict[str, str]) -> Iterator[tuple[str, str]]:
    for reference in _VARIABLE.finditer(unquoted):
        yield reference[0], variables.get(reference["braced"] or reference["bare"], "")
    for reference in _FOLDER_COMMAND.finditer(unquoted):
        yield reference[0], variables["PWD"]


def _is_path_with_a_space(value: str) -> bool:
    # A value such as "/usr/bin/env node" is meant to be split.
    if not value.startswith("/") or len(value.split()) < 2:
        return False
    return os.path.exists(value) or not os.path.isfile(value.split()[0])
