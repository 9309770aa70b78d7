"""Patterns for shell lines. `*` stands for any text, and `\\*` for a star."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile

from superagent.shell.parse import ShellLine, SimpleCommand, TooDeeplyNested, simple_commands

BLANKS = " \t\n"

_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
_ASSIGNMENT = re.compile(r"\w+\+?=")
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "su"}
_WRAPPERS = {
    *("sudo", "doas", "env", "command", "builtin", "exec", "xargs", "nohup", "setsid", "time", "timeout"),
    *("nice", "ionice", "stdbuf", "watch", "busybox", "flock", "coproc", "function"),
}
_FIND_ACTIONS = {"-exec", "-execdir", "-ok", "-okdir"}
_GIT_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace"}
_MAX_WRAPPER_WORDS = 40
_MAX_SCRIPTS = 200

# Only these are offered with a wildcard. Any other command is offered exactly as it stands.
_ROUTINE = re.compile(
    r"(?:ls|pwd|wc|which|pytest|mypy|ruff|tsc|eslint"
    r"|git (?:status|diff|log|show|blame|add|commit)"
    r"|(?:npm|pnpm|yarn) run \w[\w:-]*"
    r"|(?:npm|pnpm|yarn|cargo|go) (?:test|build|check|lint|vet|clippy|fmt))(?= |\Z)"
)


def matches(pattern: str, text: str) -> bool:
    """`git *` also matches `git` alone, and `git:*` is another spelling of it."""
    if pattern.endswith((" *", ":*")):
        stem = pattern[:-2]
        if _matches_whole(stem, text) or _matches_whole(f"{stem} *", text):
            return True
    return _matches_whole(pattern, text)


def _matches_whole(pattern: str, text: str) -> bool:
    first, *rest = _literals(pattern)
    if not rest:
        return text == first
    position = len(first)
    for literal in rest[:-1]:
        if (start := text.find(literal, position)) < 0:
            return False
        position = start + len(literal)
    return text.startswith(first) and text.endswith(rest[-1], position)


@lru_cache(maxsize=1024)
def _literals(pattern: str) -> tuple[str, ...]:
    return tuple(piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", pattern))


def exactly(text: str) -> str:
    return text.strip(BLANKS).replace("*", "\\*")


def line_touches(pattern: str, line: str) -> bool:
    try:
        return any(matches(pattern, spelling) for spelling in _spellings(line))
    except TooDeeplyNested:
        return True


@lru_cache(maxsize=4)
def _spellings(line: str) -> frozenset[str]:
    """Each way to write each command that the line runs, directly or through another program."""
    found, scripts = {line.strip()}, [line]
    for script in scripts:
        if len(scripts) > _MAX_SCRIPTS:
            raise TooDeeplyNested
        for command in simple_commands(script).commands:
            found |= {command.text, " ".join(command.typed)}
            for words in _invocations(command.words):
                named = [words[0].rpartition("/")[2].lower(), *words[1:]]
                for variant in (words, named, _without_git_options(named)):
                    found |= {" ".join(variant), " ".join(variant + command.redirections)}
                scripts += [inner for inner in _scripts(named, command.input) if inner not in scripts]
    return frozenset(found)


def _invocations(words: list[str]) -> Iterator[list[str]]:
    words = list(dropwhile(lambda word: word in _KEYWORDS or _ASSIGNMENT.match(word), words))
    if not words:
        return
    yield words
    # Every wrapper has its own options, so the wrapped program may be any of the words that follow.
    wraps = words[0].rpartition("/")[2] in _WRAPPERS
    finds = wraps or words[0].rpartition("/")[2] == "find"
    for at in range(1, len(words)):
        if (wraps and at <= _MAX_WRAPPER_WORDS) or (finds and words[at - 1] in _FIND_ACTIONS):
            yield words[at:]


def _scripts(words: list[str], standard_input: str) -> list[str]:
    """The arguments that this program runs as shell lines."""
    program, arguments = words[0], words[1:]
    if program == "eval":
        return [" ".join(arguments)]
    if program in _SHELLS:
        inline = dropwhile(lambda word: not re.fullmatch(r"-\w*c\w*|--command", word), arguments)
        return [standard_input, *inline]
    if program in ("env", "watch", "trap", "flock"):
        return [word for word in arguments if " " in word]
    return []


def _without_git_options(words: list[str]) -> list[str]:
    at = 1
    while words[0] == "git" and at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_OPTIONS_WITH_VALUE else 1
    return [words[0], *words[at:]]


def missing_patterns(patterns: Sequence[str], line: str) -> list[str]:
    """What must be added to `patterns` for every part of the line to be allowed; empty when it is."""
    whole = exactly(line) or "''"
    if "*" in patterns or whole in patterns:
        return []
    try:
        parsed = simple_commands(line)
    except TooDeeplyNested:
        return [whole]
    if not _can_be_judged_in_parts(parsed):
        return [whole]
    uncovered = (command for command in parsed.commands if not _is_covered(command, patterns))
    return list(dict.fromkeys(map(_narrow_pattern, uncovered)))


def _can_be_judged_in_parts(parsed: ShellLine) -> bool:
    controls = _KEYWORDS | {"for", "case", "select", "function", "[["}
    structured = any(word in controls for command in parsed.commands for word in command.words[:1])
    return parsed.plain and bool(parsed.commands) and not structured


def _is_covered(command: SimpleCommand, patterns: Sequence[str]) -> bool:
    if exactly(command.text) in patterns:
        return True
    # A wildcard never stands for a redirection: the pattern has to spell each one out.
    words = " ".join(command.typed)
    suffix = "".join(f" {exactly(redirection)}" for redirection in command.redirections)
    return any(p.endswith(suffix) and matches(p.removesuffix(suffix), words) for p in patterns)


def _narrow_pattern(command: SimpleCommand) -> str:
    routine = None if command.redirections else _ROUTINE.match(command.text)
    return f"{routine[0]} *" if routine else exactly(command.text)
