"""Finds the words that bash evaluates as arithmetic or as a variable's name, even when they are quoted.

Either way, a value such as `a[$(command)]` runs the command.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from superagent.shell.template.splitter import LEADING_WORDS, MARK, Command

_DECLARING = ("declare", "typeset", "local", "export", "readonly")
_ASSIGNING = ("read", "for", "printf", "mapfile", "readarray")
_COMPARING = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_BASH_INTEGERS = ("RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD")
_NAMING_OPTIONS = {"[[": "-v", "[": "-v", "test": "-v", "printf": "-v", "wait": "-p"}
_READ_OPTION_WITH_VALUE = re.compile(r"-\w*[dinNptu]")
_QUOTING = re.compile(r"""["'\\]""")
_ASSIGNMENT = re.compile(r"(\w+)(?:\[|\+?=)")
# The `i` of `name[i]=…` and of `name=([i]=…)`.
_SUBSCRIPT = re.compile(r"^(?:\w+\+?=\(|\w*)\[((?:(?!\]\+?=)[\s\S])*)\]\+?=", re.MULTILINE)

_NOT_AS_NAME = "It cannot be a variable's name."
_NOT_AS_VALUE = "Give it to a variable that is no integer, array or reference."


class EvaluatedPlaceholder(NamedTuple):
    name: str
    advice: str


def find_evaluated_placeholder(commands: list[Command]) -> EvaluatedPlaceholder | None:
    """Return the first placeholder that bash would evaluate, with advice on how to avoid that."""
    unquoted = [_without_quotes(words) for words in commands]
    evaluating_variables = set(_BASH_INTEGERS)
    for words in unquoted:
        evaluating_variables.update(_declared_names(words, attributes="in"))  # Integers and references.

    for words in unquoted:
        for text, advice in _evaluated_texts(words, evaluating_variables):
            if MARK in text:
                return EvaluatedPlaceholder(name=text.split(MARK)[1], advice=advice)
    return None


def _without_quotes(words: Command) -> Command:
    return [_QUOTING.sub("", word).replace("\n", " ") for word in words]


def _program_and_arguments(words: Command) -> tuple[str, list[str]]:
    if words[0] != "[[":  # There, `<` and `>` compare.
        words = [word for word in words if not word.startswith(("<", ">"))]
    for index, word in enumerate(words):
        if word not in LEADING_WORDS and not _ASSIGNMENT.match(word):
            return word, words[index + 1 :]
    return "", []


def _declared_names(words: Command, attributes: str) -> list[str]:
    """Return the variables that the command declares with one of these option letters."""
    program, arguments = _program_and_arguments(words)
    if program not in _DECLARING:
        return []
    if not any(re.match(rf"-\w*[{attributes}]", argument) for argument in arguments):
        return []
    names = []
    for argument in arguments:
        name = re.match(r"\w+", argument)
        if name:
            names.append(name[0])
    return names


def _evaluated_texts(words: Command, evaluating_variables: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each text of the command that bash evaluates, with the advice for a placeholder in it."""
    program, arguments = _program_and_arguments(words)
    declares_array = bool(_declared_names(words, attributes="aA"))
    yield from _evaluated_arguments(program, arguments, declares_array=declares_array)
    if program in _DECLARING or _ASSIGNMENT.match(words[0]):
        yield from _evaluated_assignments(words, evaluating_variables)
    if program in _ASSIGNING and evaluating_variables.intersection(arguments):
        yield " ".join(words), _NOT_AS_VALUE
    for word in words:
        if word.startswith(">&"):  # Bash expands that word twice.
            yield word, "Redirect with > or &>."


def _evaluated_arguments(
    program: str, arguments: list[str], *, declares_array: bool
) -> Iterator[tuple[str, str]]:
    padded = [program, *arguments, ""]
    for index, word in enumerate(arguments, start=1):
        before = padded[index - 1]
        after = padded[index + 1]
        if program == "[[" and (before in _COMPARING or after in _COMPARING):
            yield word, "Compare it in single brackets."
        if program == "let":
            yield word, "Use expr, not let."
        if program == "unset" or before == _NAMING_OPTIONS.get(program):
            yield word, _NOT_AS_NAME
        if program == "read" and not _READ_OPTION_WITH_VALUE.fullmatch(before):
            yield word, _NOT_AS_NAME
        if program in _DECLARING:
            yield word.partition("=")[0], _NOT_AS_NAME
        if declares_array and "=(" not in word:
            yield word, _NOT_AS_VALUE


def _evaluated_assignments(words: Command, evaluating_variables: set[str]) -> Iterator[tuple[str, str]]:
    for subscript in _SUBSCRIPT.findall("\n".join(words)):
        yield subscript, "It cannot be an array's subscript."
    for word in words:
        assignment = _ASSIGNMENT.match(word)
        if not assignment or assignment[1] not in evaluating_variables:
            continue
        if "=(" in word:  # The array's elements are the words that follow.
            yield " ".join(words), _NOT_AS_VALUE
        else:
            yield word, _NOT_AS_VALUE
