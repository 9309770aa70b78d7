"""Expand words as the shell would, as far as that can be known without running anything."""

from __future__ import annotations

import itertools
import os
import re

from secret_files import usable
from shell_syntax import Part, Word

UNKNOWN = "\ue000"  # Stands for text that is only known at run time, and may be empty.
MAX_EXPANSIONS = 256


class Glob(str):
    """An argument with wildcards that no quote protects."""


class Scope:
    def __init__(self, project: str, cwd: str, variables: dict[str, list[str]]) -> None:
        self.project = project
        self.cwd = cwd
        self.variables = variables  # A loop variable has several values.

    def child(self) -> Scope:
        return Scope(self.project, self.cwd, dict(self.variables))

    def path(self, argument: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, argument)).replace("//", "/")

    def expand(self, word: Word) -> list[str]:
        choices = [self._values(part, first=not index) for index, part in enumerate(word)]
        combinations = itertools.islice(itertools.product(*choices), MAX_EXPANSIONS)
        return [_join(pieces) for pieces in combinations]

    def _values(self, part: Part, first: bool) -> list[str]:
        if part.kind == "variable":
            return self._variable(part.text)
        if part.kind == "substitution":
            return [self._output(part.text.split())]
        if part.kind == "quoted":
            return [part.text]
        texts = _expand_braces(part.text)
        texts = [_expand_tilde(text) for text in texts] if first else texts
        return [Glob(text) if re.search(r"[*?[]", text) else text for text in texts]

    def _variable(self, expression: str) -> list[str]:
        found = re.fullmatch(r"(\w+)(?::?([-=?])(.*))?", expression)
        if not found:
            return [UNKNOWN]
        name, operator, default = found.groups()
        if name == "PWD":
            return [self.cwd]
        values = self.variables[name] if name in self.variables else [os.environ.get(name) or UNKNOWN]
        if values == [UNKNOWN] and operator:
            return [f"${name}" if operator == "?" else _expand_tilde(default)]
        return values

    def _output(self, command: list[str]) -> str:
        if command[:1] == ["pwd"]:
            return self.cwd
        if command == ["git", "rev-parse", "--show-toplevel"]:
            return self.project
        return "/tmp/mktemp" if command[:1] == ["mktemp"] else UNKNOWN


def _join(pieces: tuple[str, ...]) -> str:
    text = usable("".join(pieces))
    return Glob(text) if any(isinstance(piece, Glob) for piece in pieces) else text


def _expand_tilde(text: str) -> str:
    """Expand a `~` that starts the word or the value in `name=value`."""
    found = re.match(r"(\w+=)?(~.*)", text)
    return (found[1] or "") + os.path.expanduser(usable(found[2])) if found else text


def _expand_braces(text: str) -> list[str]:
    pieces = re.split(r"\{([^{},]*,[^{}]*)\}", text)
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return list(map("".join, itertools.islice(itertools.product(*choices), MAX_EXPANSIONS)))
