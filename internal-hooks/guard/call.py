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
    "chronic": ("", 0),
    "chrt": ("", 1),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "exec": ("-a", 0),
    "ionice": ("-c -n", 0),
    "nice": ("-n --adjustment", 0),
    "noglob": ("", 0),
    "nohup": ("", 0),
    "pkexec": ("--user", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "strace": ("-e -o -p -s", 0),
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "taskset": ("", 1),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "unbuffer": ("", 0),
    "watch": ("-n --interval", 0),
}
REHEARSAL_OPTIONS = {
    *("--help", "-help", "--dry-run", "-dry-run", "--dryrun", "--dry_run", "--what-if", "-whatif"),
    *("--preview-only", "--pretend", "--simulate", "--noop", "--generate-cli-skeleton"),
    *("--validate-only", "--usage"),
}


class Call:
    """One program and its expanded arguments.

    A `valued` parameter lists the options that take a value, separated by spaces.
    """

    def __init__(self, words: list[str]) -> None:
        self.program = ""
        self.is_local_script = False
        if words:
            # macOS finds `RM` as readily as `rm`.
            self.program = os.path.basename(words[0]).lower().removesuffix(".exe")
            self.is_local_script = "/" in words[0] and not os.path.isabs(words[0])
        self.args = words[1:]

    def has(self, *options: str, valued: str = "") -> bool:
        """Return whether any of these options is given, alone or in a cluster such as `-rf`."""
        given = set()
        for arg in self.args:
            if arg == "--":
                break
            if arg.startswith("-"):
                given.add(arg.partition("=")[0])
                given.update(_cluster(arg, valued))
        return not given.isdisjoint(options)

    def values(self, *options: str) -> list[str]:
        """Return what these options were set to, as `-o value`, `-ovalue` or `--option=value`."""
        found = []
        for index, arg in enumerate(self.args):
            name, _, value = arg.partition("=")
            cluster = _cluster(arg, " ".join(options))
            if arg in options:
                found += self.args[index + 1 : index + 2]
            elif name in options and value:
                found.append(value)
            elif cluster and cluster[-1] in options:
                attached = arg[len(cluster) + 1 :]
                if attached:
                    found.append(attached)
                else:
                    found += self.args[index + 1 : index + 2]
        return found

    def is_rehearsal(self) -> bool:
        """Return whether the call only asks for help or for a dry run."""
        for arg in self.args:
            if arg == "--":
                break
            name, _, value = arg.lower().partition("=")
            if name in REHEARSAL_OPTIONS and value not in ("false", "none", "0"):
                return True
        # Elsewhere these are followed by a host or a version.
        return self.args[-1:] in (["-h"], ["--version"]) and self.program != "shutdown"

    def keeps_existing_files(self) -> bool:
        """Return whether this cp or mv was told not to overwrite anything."""
        no_clobber = self.has("-n", "--no-clobber", valued="-t -S") or "--update=none" in self.args
        return self.program in ("cp", "mv") and no_clobber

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


def _cluster(arg: str, valued: str) -> list[str]:
    """Return the short options in an argument. What follows one that takes a value is that value."""
    letters = re.match(r"-([A-Za-z0-9]+)", arg)
    if not letters:
        return []
    options = []
    for letter in letters[1]:
        options.append(f"-{letter}")
        if options[-1] in valued.split():
            return options
    if letters[0] != arg:
        return []
    return options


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
