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
    def __init__(self, words: list[str]) -> None:
        # macOS finds `RM` as readily as `rm`.
        self.program = os.path.basename(words[0]).lower() if words else ""
        self.args = words[1:]

    def has(self, *options: str) -> bool:
        """Whether any of these options is given, alone or in a cluster such as `-rf`."""
        args = self.args[: self.args.index("--")] if "--" in self.args else self.args
        given = {arg.partition("=")[0] for arg in args if arg.startswith("-")}
        clusters = [arg for arg in args if re.fullmatch(r"-[A-Za-z0-9]+", arg)]
        given.update(f"-{letter}" for cluster in clusters for letter in cluster[1:])
        return not given.isdisjoint(options)

    def values(self, *options: str) -> list[str]:
        """What these options were set to, as `-o value` or `--option=value`."""
        found = [self.args[i + 1] for i, arg in enumerate(self.args[:-1]) if arg in options]
        pairs = (arg.partition("=") for arg in self.args)
        return found + [value for name, _, value in pairs if name in options and value]

    def operands(self, valued: str = "") -> list[str]:
        """The arguments that are neither options nor values of the `valued` options."""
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
        """Everything from the first operand on: a wrapped command or a subcommand."""
        at = 0
        while at < len(self.args) and self.args[at].startswith("-"):
            at += 1 + _takes_value(self.args[at], valued)
        return self.args[at:]


def _takes_value(arg: str, valued: str) -> bool:
    cluster = re.fullmatch(r"-[A-Za-z]+", arg)
    letters = [f"-{letter}" for letter in arg[1:]] if cluster else [arg]
    options = valued.split()
    # In `-uroot` the value is attached; in `-Eu root` it is the next argument.
    return letters[-1] in options and not any(letter in options for letter in letters[:-1])


def unwrap(words: list[str]) -> Call:
    while words and ASSIGNMENT.match(words[0]):
        words = words[1:]
    call = Call(words)
    if call.program not in WRAPPERS:
        return call
    valued, skipped = WRAPPERS[call.program]
    wrapped = call.after_options(valued)[skipped:]
    if call.program == "command" and call.args[:1] in (["-v"], ["-V"]):
        return Call([])
    if call.program in ("env", "watch") and len(wrapped) == 1 and " " in wrapped[0]:
        return Call(["sh", "-c", *wrapped])
    return unwrap(wrapped)


def git_subcommand(call: Call) -> Call:
    return Call(call.after_options("-C -c --git-dir --work-tree --namespace"))
