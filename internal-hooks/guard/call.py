"""A program and its arguments, with wrappers such as sudo and env taken off."""

from __future__ import annotations

import os
import re

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")

# A wrapper's options that take a value, and how many operands come before the command.
WRAPPERS = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "exec": ("-a", 0),
    "ionice": ("-c -n", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "watch": ("-n --interval", 0),
}


class Call:
    """One program and its expanded arguments.

    A `valued` parameter lists the options that take a value, separated by spaces.
    """

    def __init__(self, words: list[str]) -> None:
        self.program = ""
        if words:
            # macOS finds `RM` as readily as `rm`.
            self.program = os.path.basename(words[0]).lower()
        self.args = words[1:]

    def has(self, *options: str) -> bool:
        """Return whether any of these options is given, alone or in a cluster such as `-rf`."""
        given = set()
        for arg in self.args:
            if arg == "--":
                break
            if arg.startswith("-"):
                given.add(arg.partition("=")[0])
            if re.fullmatch(r"-[A-Za-z0-9]+", arg):
                given.update(f"-{letter}" for letter in arg[1:])
        return not given.isdisjoint(options)

    def values(self, *options: str) -> list[str]:
        """Return what these options were set to, as `-o value` or `--option=value`."""
        found = []
        for index, arg in enumerate(self.args):
            name, _, value = arg.partition("=")
            if arg in options:
                found += self.args[index + 1 : index + 2]
            elif name in options and value:
                found.append(value)
        return found

    def operands(self, valued: str = "") -> list[str]:
        """Return the arguments that are neither options nor their values."""
        found: list[str] = []
        args = iter(self.args)
        for arg in args:
            if arg == "--":
                found.extend(args)
            elif _takes_value(arg, valued):
                next(args, None)
            elif arg == "-" or not arg.startswith("-"):
                found.append(arg)
        return found

    def after_options(self, valued: str = "") -> list[str]:
        """Return everything from the first operand on: a wrapped command or a subcommand."""
        index = 0
        while index < len(self.args) and self.args[index].startswith("-"):
            if _takes_value(self.args[index], valued):
                index += 1
            index += 1
        return self.args[index:]


def _takes_value(arg: str, valued: str) -> bool:
    options = valued.split()
    if not re.fullmatch(r"-[A-Za-z]+", arg):
        return arg in options
    # In `-uroot` the value is attached; in `-Eu root` it is the next argument.
    *earlier, last = [f"-{letter}" for letter in arg[1:]]
    return last in options and set(earlier).isdisjoint(options)


def unwrap(words: list[str]) -> Call:
    """Return the call that these words make, without leading assignments and wrappers."""
    while words and ASSIGNMENT.match(words[0]):
        words = words[1:]
    call = Call(words)
    if call.program not in WRAPPERS:
        return call
    if call.program == "command" and call.args[:1] in (["-v"], ["-V"]):
        return Call([])
    valued, own_operands = WRAPPERS[call.program]
    wrapped = call.after_options(valued)[own_operands:]
    is_shell_text = len(wrapped) == 1 and " " in wrapped[0]
    if call.program in ("env", "watch") and is_shell_text:
        return Call(["sh", "-c", *wrapped])
    return unwrap(wrapped)


def git_subcommand(call: Call) -> Call:
    return Call(call.after_options("-C -c --git-dir --work-tree --namespace"))
