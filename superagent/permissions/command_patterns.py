"""Patterns for shell lines. `*` stands for any text, and `\\*` for a star.

Deny rules use `line_touches`, which would rather match too much. Allow rules use `missing_patterns`,
which would rather match too little.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from superagent.core.lazy_regex import lazy_regex
from superagent.permissions.command_offers import is_bare_interpreter, routine_prefix
from superagent.shell.parse import (
    LEADING_KEYWORDS,
    ShellLine,
    SimpleCommand,
    TooDeeplyNested,
    simple_commands,
)
from superagent.shell.unwrap import unwrap
from superagent.shell.wrappers import program_name

BLANKS = " \t\n"

_WILDCARD = lazy_regex(r"(?<!\\)\*")
_CONTROL_WORDS = LEADING_KEYWORDS | {"for", "case", "select", "function", "[["}
_GIT_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace"}


def matches(pattern: str, text: str) -> bool:
    """Return whether the pattern matches all of the text. `git *` and `git:*` also match `git` alone."""
    if pattern.endswith((" *", ":*")):
        stem = pattern[:-2]
        if _matches_whole(stem, text) or _matches_whole(f"{stem} *", text):
            return True
    return _matches_whole(pattern, text)


def _matches_whole(pattern: str, text: str) -> bool:
    # A regular expression could take exponential time on a pattern with many wildcards.
    literals = _literals(pattern)
    if len(literals) == 1:
        return text == literals[0]
    first, *middle, last = literals
    if not text.startswith(first):
        return False
    position = len(first)
    for literal in middle:
        start = text.find(literal, position)
        if start < 0:
            return False
        position = start + len(literal)
    return text.endswith(last, position)


@lru_cache(maxsize=1024)
def _literals(pattern: str) -> tuple[str, ...]:
    """Return the texts before, between and after the wildcards."""
    return tuple(piece.replace("\\*", "*") for piece in _WILDCARD.split(pattern))


def has_wildcard(pattern: str) -> bool:
    return len(_literals(pattern)) > 1


def exact_pattern(text: str) -> str:
    """Return the pattern that matches this text and no other."""
    return text.strip(BLANKS).replace("*", "\\*")


def line_touches(pattern: str, line: str) -> bool:
    """Return whether the line may run a command that matches. A line that cannot be read always may."""
    try:
        spellings = _spellings(line)
    except TooDeeplyNested:
        return True
    for form, start in _forms(pattern):
        for spelling in spellings:
            if spelling.startswith(start) and matches(form, spelling):
                return True
    return False


@lru_cache(maxsize=8192)
def _forms(pattern: str) -> tuple[tuple[str, str], ...]:
    """Return each way to read the pattern, with the text that every match of it starts with."""
    forms = {pattern, _normalized(pattern).replace(" :*", ":*")}
    return tuple((form, _literals(form)[0].rstrip(" :")) for form in forms)


def _normalized(text: str) -> str:
    """Return the text with single blanks, and with composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


@lru_cache(maxsize=4)
def _spellings(line: str) -> frozenset[str]:
    """Return each way to write each command that the line may run, directly or through another program."""
    unwrapped = unwrap(simple_commands(line), guess=True)
    spellings = {line.strip()}
    for command in unwrapped.commands:
        spellings.add(command.text)
        spellings.add(" ".join(command.typed))
    for invocation in unwrapped.invocations:
        program, *arguments = invocation.words
        by_name = [program_name(program), *arguments]
        for words in (invocation.words, by_name, _without_git_options(by_name)):
            spellings.add(" ".join(words))
            spellings.add(" ".join(words + invocation.source.redirections))
    return frozenset(spellings | {_normalized(spelling) for spelling in spellings})


def _without_git_options(words: list[str]) -> list[str]:
    """Turn `git -C sub push` into `git push`."""
    if words[0] != "git":
        return words
    index = 1
    while index < len(words) and words[index].startswith("-"):
        if words[index] in _GIT_OPTIONS_WITH_VALUE:
            index += 1
        index += 1
    return ["git", *words[index:]]


def missing_patterns(patterns: Sequence[str], line: str) -> list[str]:
    """Return what must be added to `patterns` to allow every part of the line. It is empty if they do."""
    whole_line = exact_pattern(line) or "''"  # An empty pattern would allow every call.
    if "*" in patterns or whole_line in patterns:
        return []
    try:
        parsed = simple_commands(line)
    except TooDeeplyNested:
        return [whole_line]
    if not _can_be_judged_in_parts(parsed):
        return [whole_line]
    missing = [command for command in parsed.commands if not _is_allowed(command, patterns)]
    if any(is_bare_interpreter(command) for command in missing):
        return [whole_line]
    return list(dict.fromkeys(_pattern_to_offer(command) for command in missing))


def runs_any_code(pattern: str) -> bool:
    """Return whether the pattern names only an interpreter or a shell, which no question offers to allow."""
    try:
        parsed = simple_commands(pattern)
    except TooDeeplyNested:
        return False
    if len(parsed.commands) != 1 or parsed.commands[0].input:
        return False
    return is_bare_interpreter(parsed.commands[0])


def _can_be_judged_in_parts(parsed: ShellLine) -> bool:
    if not parsed.plain or not parsed.commands:
        return False
    return not any(command.words and command.words[0] in _CONTROL_WORDS for command in parsed.commands)


def _is_allowed(command: SimpleCommand, patterns: Sequence[str]) -> bool:
    if exact_pattern(command.text) in patterns:
        return True
    # A wildcard never stands for a redirection: the pattern has to spell each one out.
    redirections = "".join(f" {exact_pattern(redirection)}" for redirection in command.redirections)
    words = " ".join(command.typed)
    for pattern in patterns:
        if pattern.endswith(redirections) and matches(pattern.removesuffix(redirections), words):
            return True
    return False


def _pattern_to_offer(command: SimpleCommand) -> str:
    prefix = routine_prefix(command)
    if prefix:
        return f"{prefix} *"
    return exact_pattern(command.text)
