"""Recognizes the shell lines that can only read, and says what they read. Any doubt rules a line out."""

import os
import re
from dataclasses import dataclass, field

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.parse import SimpleCommand, simple_commands
from superagent.shell.reading_programs import (
    FIND_FLAGS,
    FIND_TESTS,
    GIT_COMMANDS,
    GIT_LOG_CONTENT_OPTIONS,
    PROGRAMS,
    Usage,
)

MAX_LINE_CHARACTERS = 4_000
MAX_GLOB_MATCHES = 1_000

# Words, quotes, pipes and lists. It has no redirection, expansion, subshell, comment or background job.
_SIMPLE_LINE = lazy_regex(
    r"""
    (?: [\w@%+=:,./*^ \t\n;-]
      | (?<=[\w^])~                 # As in HEAD~1, where it is no home folder.
      | && | \|(?!&)
      | '[^']*'
      | "(?:[^"$`\\]|\\[^\n])*+"
      | \\[^\n]
    )++
    """,
    re.VERBOSE,
)
_QUOTED = lazy_regex(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""")
_LEADING_CD = lazy_regex(r"""\s*cd +(?:[\w./-]+|'[^']*'|"[^"\\]*") *&&""")
_LINE_RANGE = lazy_regex(r"[0-9]+(?:,(?:[0-9]+|\$))?p")
_VALUE_IS_OPTIONAL = ("stat", "decorate", "porcelain", "short", "word-diff")
SIGNATURE_FORMAT = lazy_regex(r"%[-+ ]?G")  # Git runs gpg for it.


@dataclass
class Reading:
    """What a line that only reads would look at."""

    folder: str  # Where it runs, after a leading `cd`.
    paths: list[str] = field(default_factory=list)  # From that folder. Some may be other words.
    programs: set[str] = field(default_factory=set)
    git_commands: set[str] = field(default_factory=set)
    prints_content: bool = False


@dataclass
class _Arguments:
    options: set[str] = field(default_factory=set)
    operands: list[str] = field(default_factory=list)
    # A program that takes no options after an operand would read these words as files.
    late_words: list[str] = field(default_factory=list)


class _Unknown(Exception):
    """The line may do more than read."""


def reading_of(line: str, folder: str) -> Reading | None:
    """Return what the line reads when it starts in this folder, or None if it may do anything else."""
    if len(line) > MAX_LINE_CHARACTERS or "\0" in line or not _SIMPLE_LINE.fullmatch(line):
        return None
    commands = simple_commands(line).commands
    reading = Reading(folder)
    try:
        if _LEADING_CD.match(line):
            reading.folder = _entered_folder(commands.pop(0).words[1], folder)
        for command in commands:
            _add_command(command, reading)
    except _Unknown:
        return None
    if not commands:
        return None
    return reading


def _entered_folder(target: str, folder: str) -> str:
    path = os.path.join(folder, target)
    # After a symlink, the shell and the kernel disagree about `..`.
    if target.startswith("-") or ".." in target.split("/"):
        raise _Unknown
    if not os.path.isdir(path) or not os.access(path, os.X_OK):
        raise _Unknown
    return os.path.realpath(path)


def _add_command(command: SimpleCommand, reading: Reading) -> None:
    program = command.words[0]
    if program not in PROGRAMS and program not in ("echo", "find", "sed", "git"):
        raise _Unknown
    words = []
    for word, typed in zip(command.words[1:], command.typed[1:], strict=True):
        words += _expanded(word, typed, reading)
    if program == "echo":
        return
    reading.programs.add(program)
    if program == "find":
        _add_find(words, reading)
    elif program == "sed":
        _add_sed(words, reading)
    elif program == "git":
        _add_git(words, reading)
    else:
        _add_program(PROGRAMS[program], words, reading)


def _expanded(word: str, typed: str, reading: Reading) -> list[str]:
    """Expand a star as the shell will, since a match may be a symlink or look like an option."""
    if "*" not in _QUOTED.sub("", typed):
        return [word]
    parts = word.split("/")
    may_match_parent = any(part.startswith(".") and "*" in part for part in parts)
    if word != typed or "**" in word or word.startswith("/") or ".." in parts or may_match_parent:
        raise _Unknown
    from glob import iglob

    matches = []
    for match in iglob(word, root_dir=reading.folder):
        matches.append(match)
        if match.startswith("-") or len(matches) > MAX_GLOB_MATCHES:
            raise _Unknown
    reading.paths += matches
    return sorted(matches) or [word]


def _add_program(usage: Usage, words: list[str], reading: Reading) -> None:
    arguments = _parse(usage, words)
    paths = arguments.operands
    if usage.pattern_first and not arguments.options & {"e", "files"}:
        paths = paths[1:]
    walks = usage.always_walks or arguments.options & {*usage.walks_with, "recursive"}
    if walks and not paths:
        paths = ["."]
    reading.paths += paths + arguments.late_words
    if usage.prints_content and (paths or arguments.late_words):
        reading.prints_content = True


def _add_find(words: list[str], reading: Reading) -> None:
    remaining = list(words)
    paths = []
    while remaining and not remaining[0].startswith(("-", "!", "(", ")")):
        paths.append(remaining.pop(0))
    while remaining:
        word = remaining.pop(0)
        if word in FIND_TESTS and remaining:
            remaining.pop(0)
        elif word not in FIND_FLAGS:
            raise _Unknown
    reading.paths += paths or ["."]


def _add_sed(words: list[str], reading: Reading) -> None:
    """Only `sed -n 10,20p FILE`: other scripts can write files and run programs."""
    if len(words) < 2 or words[0] != "-n" or not _LINE_RANGE.fullmatch(words[1]):
        raise _Unknown
    _add_program(Usage(prints_content=True), words[2:], reading)


def _add_git(words: list[str], reading: Reading) -> None:
    if words[:1] == ["--no-pager"]:
        words = words[1:]
    if not words or words[0] not in GIT_COMMANDS or any(SIGNATURE_FORMAT.search(word) for word in words):
        raise _Unknown
    name = words[0]
    usage = GIT_COMMANDS[name]
    arguments = _parse(usage, words[1:])
    reading.git_commands.add(name)
    reading.paths += [".", *arguments.operands]  # A revision passes for a path in the project.
    if usage.prints_content or (name == "log" and arguments.options & GIT_LOG_CONTENT_OPTIONS):
        reading.prints_content = True


def _parse(usage: Usage, words: list[str]) -> _Arguments:
    arguments = _Arguments()
    remaining = list(words)
    while remaining:
        word = remaining.pop(0)
        if word == "--":
            arguments.operands += remaining
            break
        if word == "-" or not word.startswith("-"):
            arguments.operands.append(word)
            continue
        taken = [word]
        if word.startswith("--"):
            arguments.options.add(_long_option(usage, word))
        elif _add_letters(usage, word, arguments.options):
            if not remaining:
                raise _Unknown
            taken.append(remaining.pop(0))
        if arguments.operands:
            arguments.late_words += taken
    if arguments.operands and not usage.takes_operands:
        raise _Unknown
    return arguments


def _long_option(usage: Usage, word: str) -> str:
    name, equals, _ = word[2:].partition("=")
    known = usage.long.split()
    if equals and f"{name}=" in known:
        return name
    # Without `=`, most of them would take the next word as their value.
    if not equals and (name in known or (name in _VALUE_IS_OPTIONAL and f"{name}=" in known)):
        return name
    raise _Unknown


def _add_letters(usage: Usage, word: str, options: set[str]) -> bool:
    """Add the options in a word such as `-rn`. Return whether the next word is the value of the last."""
    for position, letter in enumerate(word[1:], 1):
        options.add(letter)
        if letter in usage.valued:
            return position == len(word) - 1
        if letter not in usage.flags:
            raise _Unknown
    return False
