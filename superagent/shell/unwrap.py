"""Finds every program that a shell line runs, directly or through wrappers such as `sudo` and `sh -c`."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.parse import MAX_NESTING, ShellLine, SimpleCommand, TooDeeplyNested, simple_commands
from superagent.shell.wrappers import (
    FIND_ACTIONS,
    SHELLS,
    WRAPPERS,
    Wrapped,
    from_program,
    program_name,
    wrapped_by,
)

_MAX_WRAPPER_WORDS = 40
_MAX_SCRIPTS = 200

_COMMAND_OPTION = lazy_regex(r"-\w*c\w*|--command")
_OTHER_KEYWORDS = ("}", "fi", "done", "for", "select")  # No command follows these directly.


class Invocation(NamedTuple):
    """One program with its arguments."""

    words: list[str]
    source: SimpleCommand  # The command that these words are a part of.
    wrapped: Wrapped  # What it runs in turn. Those programs have invocations of their own.
    folder: str  # Where a wrapper such as `env -C` has moved it.
    in_script: bool  # It stands in code that was handed to a shell, as with `sh -c`.

    @property
    def is_wrapper(self) -> bool:
        """Whether it does nothing but run something else. `find` has work of its own."""
        runs_something = bool(self.wrapped.commands or self.wrapped.script)
        return runs_something and program_name(self.words[0]) != "find"


@dataclass
class Unwrapped:
    commands: list[SimpleCommand] = field(default_factory=list)  # Those of inner scripts too.
    invocations: list[Invocation] = field(default_factory=list)  # A wrapper comes before what it runs.
    complete: bool = True  # As `ShellLine.complete`, for inner scripts too.


def unwrap(line: ShellLine, *, guess: bool = False) -> Unwrapped:
    """Find every invocation in a parsed line. Raises TooDeeplyNested.

    A wrapper may have options that are not known here. With `guess`, the result also holds whatever it
    might then run, which suits a caller for whom a miss is worse than a false match.
    """
    unwrapper = _Unwrapper(guess)
    unwrapper.add_line(line, folder="", depth=0, in_script=False)
    return unwrapper.result


def command_words(line: str) -> list[list[str]] | None:
    """Return the words of each simple command, with wrappers looked through and nothing expanded.

    The result is None for a line that cannot be parsed: one with an unclosed quote or parenthesis, with too
    much nesting, or with `case`. The name of a function that the line defines, and the inside of
    arithmetic or of an array, are listed as if they were commands.
    """
    try:
        unwrapped = unwrap(simple_commands(line))
    except TooDeeplyNested:
        return None
    if not unwrapped.complete:
        return None
    commands = []
    for invocation in unwrapped.invocations:
        program = invocation.words[0]
        if program == "case":
            return None
        if not invocation.is_wrapper and program not in _OTHER_KEYWORDS:
            commands.append(invocation.words)
    return commands


class _Unwrapper:
    def __init__(self, guess: bool) -> None:
        self.result = Unwrapped()
        self._guess = guess
        self._scripts: list[str] = []

    def add_line(self, line: ShellLine, *, folder: str, depth: int, in_script: bool) -> None:
        if not line.complete:
            self.result.complete = False
        for command in line.commands:
            self.result.commands.append(command)
            words = from_program(command.words)
            if not words:
                continue
            self._add_invocation(words, command, folder=folder, depth=depth, in_script=in_script)
            if self._guess:
                self._add_guesses(words, command, depth=depth, in_script=in_script)

    def _add_invocation(
        self, words: list[str], source: SimpleCommand, *, folder: str, depth: int, in_script: bool
    ) -> None:
        if depth > MAX_NESTING:
            raise TooDeeplyNested
        wrapped = wrapped_by(words, source.input)
        self.result.invocations.append(Invocation(words, source, wrapped, folder, in_script))
        if wrapped.folder:
            folder = os.path.join(folder, wrapped.folder)
        for inner_words in wrapped.commands:
            self._add_invocation(inner_words, source, folder=folder, depth=depth + 1, in_script=in_script)
        self._add_script(wrapped.script, folder=folder, depth=depth + 1)

    def _add_guesses(self, words: list[str], source: SimpleCommand, *, depth: int, in_script: bool) -> None:
        for candidate in [words, *_possible_commands(words)]:
            guessed = Invocation(candidate, source, Wrapped(), folder="", in_script=in_script)
            self.result.invocations.append(guessed)
            for script in _possible_scripts(candidate, source.input):
                self._add_script(script, folder="", depth=depth + 1)

    def _add_script(self, script: str, *, folder: str, depth: int) -> None:
        if not script:
            return
        if self._guess and script in self._scripts:
            return  # Several guesses lead to the same script.
        self._scripts.append(script)
        if len(self._scripts) >= _MAX_SCRIPTS:
            raise TooDeeplyNested
        self.add_line(simple_commands(script), folder=folder, depth=depth, in_script=True)


def _possible_commands(words: list[str]) -> list[list[str]]:
    """Return each tail of the words that may be a wrapped command, whatever the wrapper's options mean."""
    program = program_name(words[0])
    is_wrapper = program in WRAPPERS
    if not is_wrapper and program != "find":
        return []
    commands = []
    for index in range(1, len(words)):
        follows_wrapper = is_wrapper and index <= _MAX_WRAPPER_WORDS
        follows_find_action = words[index - 1] in FIND_ACTIONS
        if follows_wrapper or follows_find_action:
            commands.append(words[index:])
    return commands


def _possible_scripts(words: list[str], standard_input: str) -> list[str]:
    """Return each text that this program may run as shell code, whatever its options mean."""
    program = program_name(words[0])
    arguments = words[1:]
    if program == "eval":
        return [" ".join(arguments)]
    if program in SHELLS:
        for index, word in enumerate(arguments):
            if _COMMAND_OPTION.fullmatch(word):
                return [standard_input, *arguments[index:]]
        return [standard_input]
    if program in ("env", "watch", "trap", "flock"):
        return [word for word in arguments if " " in word]
    return []
