"""Knows the programs that run other commands, such as `sudo`, `timeout` and `sh -c`, and their options."""

from collections.abc import Sequence
from typing import NamedTuple

from superagent.core.lazy_regex import lazy_regex
from superagent.shell.parse import LEADING_KEYWORDS

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "su"})
FIND_ACTIONS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})

_ASSIGNMENT = lazy_regex(r"\w+\+?=")


class _Syntax(NamedTuple):
    valued: str = ""  # The options that take a value, separated by blanks.
    operands: int = 0  # How many words stand between the options and the command.
    chdir: tuple[str, ...] = ()  # The options that name the folder in which the command runs.


WRAPPERS = {
    "builtin": _Syntax(),
    "busybox": _Syntax(),
    "command": _Syntax(),
    "coproc": _Syntax(),
    "doas": _Syntax("-a -C -u"),
    "env": _Syntax("-a -C -P -S -u --argv0 --chdir --split-string --unset", chdir=("-C", "--chdir")),
    "exec": _Syntax("-a"),
    "flock": _Syntax("-E -w --conflict-exit-code --timeout --wait", operands=1),
    "function": _Syntax(operands=1),
    "ionice": _Syntax("-c -n --class --classdata"),
    "nice": _Syntax("-n --adjustment"),
    "nohup": _Syntax(),
    "setsid": _Syntax(),
    "stdbuf": _Syntax("-e -i -o --error --input --output"),
    "sudo": _Syntax(
        "-C -D -g -h -p -R -r -T -t -U -u --chdir --chroot --close-from --command-timeout --group --host "
        "--other-user --prompt --role --type --user",
        chdir=("-D", "--chdir"),
    ),
    "time": _Syntax("-f -o --format --output"),
    "timeout": _Syntax("-k -s --kill-after --signal", operands=1),
    "watch": _Syntax("-n -q --equexit --interval"),
    "xargs": _Syntax("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs"),
}
_SHELL_OPTIONS_WITH_VALUE = "-o +o -O +O --init-file --rcfile"


class Wrapped(NamedTuple):
    """What a program runs on behalf of its caller."""

    commands: Sequence[list[str]] = ()  # Each as its words.
    script: str = ""  # Shell code.
    folder: str = ""  # Where these run, if the program changes the folder first.


def program_name(word: str) -> str:
    """Return the name without its folder, in lower case, since some file systems ignore case."""
    return word.rpartition("/")[2].lower()


def from_program(words: list[str]) -> list[str]:
    """Drop the keywords and assignments that stand before a command's program."""
    for index, word in enumerate(words):
        if word not in LEADING_KEYWORDS and not _ASSIGNMENT.match(word):
            return words[index:]
    return []


def wrapped_by(words: list[str], standard_input: str) -> Wrapped:
    """Return what this command runs in turn. For an ordinary program, that is nothing."""
    program = program_name(words[0])
    arguments = words[1:]
    if program in WRAPPERS:
        return _read_wrapper(program, arguments)
    if program in SHELLS:
        return Wrapped(script=_shell_script(program, arguments, standard_input))
    if program == "eval":
        return Wrapped(script=" ".join(arguments))
    if program == "trap":
        _, operands = split_options(arguments, valued="")
        if len(operands) > 1:  # The code, and then the signals.
            return Wrapped(script=operands[0])
    if program == "find":
        return Wrapped(commands=_find_actions(arguments))
    return Wrapped()


def _read_wrapper(program: str, arguments: list[str]) -> Wrapped:
    syntax = WRAPPERS[program]
    options, operands = split_options(arguments, syntax.valued)
    command = from_program(operands[syntax.operands :])
    folder = ""
    for option in syntax.chdir:
        folder = options.get(option, folder)

    split_string = options.get("-S") or options.get("--split-string")
    if program == "env" and split_string:
        return Wrapped(script=" ".join([split_string, *command]), folder=folder)
    if not command:
        return Wrapped()
    if program == "command" and ("-v" in options or "-V" in options):
        return Wrapped()  # It only looks the program up.
    if program == "flock" and command[0] in ("-c", "--command"):
        return Wrapped(script=" ".join(command[1:]))
    if program == "watch":
        return Wrapped(script=" ".join(command))
    return Wrapped(commands=[command], folder=folder)


def _shell_script(shell: str, arguments: list[str], standard_input: str) -> str:
    """Return the code that a shell is given, or "" when it runs a file."""
    if shell in ("su", "fish"):  # Here the code is the option's value, wherever the option stands.
        for index, word in enumerate(arguments[:-1]):
            if word in ("-c", "--command"):
                return arguments[index + 1]
    options, operands = split_options(arguments, _SHELL_OPTIONS_WITH_VALUE, signs="-+")
    if "-c" in options and operands:
        return operands[0]
    if "-s" in options or not operands:
        return standard_input
    return ""


def _find_actions(arguments: list[str]) -> list[list[str]]:
    commands: list[list[str]] = []
    in_action = False
    for word in arguments:
        if not in_action:
            if word in FIND_ACTIONS:
                commands.append([])
                in_action = True
        elif word == ";" or (word == "+" and commands[-1][-1:] == ["{}"]):
            in_action = False
        else:
            commands[-1].append(word)
    return [command for command in commands if command]


def split_options(arguments: list[str], valued: str, signs: str = "-") -> tuple[dict[str, str], list[str]]:
    """Return the leading options with their values, and the words after them.

    Unlike `getopt`, this accepts an unknown option, and takes it for one without a value.
    """
    takes_value = valued.split()
    options: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if not word.startswith(tuple(signs)):
            return options, [word, *words]
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            if name in takes_value and not equals:
                value = next(words, "")
            options[name] = value
            continue
        for end, letter in enumerate(word[1:], start=2):
            name = word[0] + letter
            if name in takes_value:
                options[name] = word[end:] or next(words, "")
                break
            options[name] = ""
    return options, list(words)
