"""Rules for commands that change who may use a file."""

from __future__ import annotations

import re
from collections.abc import Iterator

import paths
from call import Call
from scope import Scope
from verdict import Verdict, ask, deny

# Modes that open files to everyone, or close them to everyone.
RECKLESS_MODE = r"0?(777|666|000)|0|(a|o|ugo)[+=]r?wx?|(a|ugo)-rwx"


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    operands = call.operands()
    targets = operands[1:]
    recursive = call.has("-R", "--recursive")
    if recursive:
        yield from judge_vital_change(call, targets, scope)
    for target in targets:
        path = paths.affected_path(target, scope)
        reckless = call.program == "chmod" and re.fullmatch(RECKLESS_MODE, operands[0])
        on_system = paths.is_system_path(path) and not paths.is_within(path, scope.project)
        if reckless and recursive and not paths.is_disposable(path, scope):
            yield ask(f"`chmod -R {operands[0]}` replaces the permissions of all in {target}.")
        elif on_system and (recursive or reckless or paths.is_essential_file(path)):
            yield ask(f"`{call.program}` changes who may use {target}, which belongs to the system.")


def judge_vital_change(call: Call, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    for argument in arguments:
        path = paths.affected_path(argument, scope)
        vital = paths.describe_vital(path, scope.project)
        if vital and not paths.is_within(path, scope.project):
            yield deny(f"`{call.program}` on {argument} would wreck {vital}.")
