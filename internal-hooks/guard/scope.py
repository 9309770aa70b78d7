"""Expand words as the shell would, as far as that can be known without running anything."""

from __future__ import annotations

import itertools
import os
import re

from secret_files import usable
from shell_syntax import Part, Word

UNKNOWN = "\ue000"  # Stands for text that is only known at run time, and may be empty.
MAX_EXPANSIONS = 256
REMOTE_FOLDER = "/(remote)"  # Stands for the working folder on another machine or in a container.
# What stands between `${` and `}`, as in `name`, `name:-default` or `name:?message`.
PARAMETER = re.compile(r"(?P<name>\w+)(?::?(?P<operator>[-=?])(?P<default>.*))?")


class Glob(str):
    """An argument with wildcards that no quote protects."""


class Scope:
    """What the shell knows at one point of a line: its folder and its variables."""

    def __init__(self, project: str, cwd: str, variables: dict[str, list[str]]) -> None:
        self.project = project
        self.cwd = cwd
        self.variables = variables  # A loop variable has several values.

    @property
    def is_remote(self) -> bool:
        return self.project == REMOTE_FOLDER

    def child(self) -> Scope:
        return Scope(self.project, self.cwd, dict(self.variables))

    def path(self, argument: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, argument)).replace("//", "/")

    def expand(self, word: Word) -> list[str]:
        """Return the arguments that a word becomes."""
        choices = [self._values(part, starts_word=index == 0) for index, part in enumerate(word)]
        return [_join(pieces) for pieces in _combinations(choices)]

    def _values(self, part: Part, starts_word: bool) -> list[str]:
        if part.kind == "variable":
            return self._variable(part.text)
        if part.kind == "substitution":
            return [self._output(part.text.split())]
        if part.kind == "quoted":
            return [part.text]
        values = []
        for text in _expand_braces(part.text):
            if starts_word:
                text = _expand_tilde(text)
            if re.search(r"[*?[]", text):
                text = Glob(text)
            values.append(text)
        return values

    def _variable(self, expression: str) -> list[str]:
        parameter = PARAMETER.fullmatch(expression)
        if not parameter:
            return [UNKNOWN]
        name = parameter["name"]
        if name == "PWD":
            return [self.cwd]
        inherited = os.environ.get(name) or UNKNOWN
        values = self.variables.get(name, [inherited])
        if values != [UNKNOWN] or not parameter["operator"]:
            return values
        if parameter["operator"] == "?":
            return [f"${name}"]  # Unknown, but never empty.
        return [_expand_tilde(parameter["default"])]

    def _output(self, command: list[str]) -> str:
        if command[:1] == ["pwd"]:
            return self.cwd
        if command == ["git", "rev-parse", "--show-toplevel"]:
            return self.project
        if command[:1] == ["mktemp"]:
            return "/tmp/mktemp"
        if command in (["ls"], ["ls", "-A"]):
            return Glob("*")
        if len(command) == 2 and command[0] in ("which", "echo") and re.fullmatch(r"[\w/.-]+", command[1]):
            return command[1]
        return UNKNOWN


def remote_scope() -> Scope:
    return Scope(REMOTE_FOLDER, cwd=REMOTE_FOLDER, variables={})


def _combinations(choices: list[list[str]]) -> list[tuple[str, ...]]:
    return list(itertools.islice(itertools.product(*choices), MAX_EXPANSIONS))


def _join(pieces: tuple[str, ...]) -> str:
    text = usable("".join(pieces))
    if any(isinstance(piece, Glob) for piece in pieces):
        return Glob(text)
    return text


def _expand_tilde(text: str) -> str:
    """Expand a `~` that starts the word or the value in `name=value`."""
    found = re.match(r"(?P<name>(?:\w+=)?)(?P<path>~.*)", text)
    if not found:
        return text
    return found["name"] + os.path.expanduser(usable(found["path"]))


def _expand_braces(text: str) -> list[str]:
    # Splitting leaves the contents of each `{a,b}` at an odd index.
    pieces = re.split(r"\{([^{},]*,[^{}]*)\}", text)
    choices = []
    for index, piece in enumerate(pieces):
        if index % 2:
            choices.append(piece.split(","))
        else:
            choices.append([piece])
    return ["".join(combination) for combination in _combinations(choices)]
