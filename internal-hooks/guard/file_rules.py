"""Rules for commands that destroy files."""

from __future__ import annotations

import os
from collections.abc import Iterator

from call import Call
from paths import affected_path, describe_vital, is_expendable, is_within
from scope import UNKNOWN, Glob, Scope
from verdict import Verdict, ask, deny

FIND_NON_FILTERS = {"-delete", "-depth", "-mindepth", "-maxdepth", "-type", "-xdev", "-print"}


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.program == "rm":
        yield from _judge_rm(call, scope)
    elif call.program == "find":
        yield from _judge_find(call, scope)
    elif call.program == "mv" and not call.has("-t", "--target-directory"):
        yield from _judge_change(call, call.operands()[:-1], scope)
    elif call.program in ("chmod", "chown", "chgrp") and call.has("-R", "--recursive"):
        yield from _judge_change(call, call.operands()[1:], scope)


def _judge_rm(call: Call, scope: Scope) -> Iterator[Verdict]:
    recursive = call.has("-r", "-R", "--recursive")
    for argument in call.operands():
        if not argument:
            continue
        if recursive:
            yield from judge_removal(f"rm -r {argument}", argument, scope)
        elif isinstance(argument, Glob):
            path = affected_path(argument, scope)
            if describe_vital(path, scope.project):
                yield ask(f"`rm {argument}` deletes every file in {path}.")


def judge_removal(action: str, argument: str, scope: Scope) -> Iterator[Verdict]:
    """Judge the loss of a folder with everything in it."""
    path = affected_path(argument, scope)
    vital = describe_vital(path, scope.project)
    if vital:
        yield deny(f"`{action}` would delete {vital}.")
        return
    vital = _worst_case(argument, scope)
    if vital:
        yield ask(f"`{action}` would delete {vital} if a variable is empty or a cd fails.")
    elif not is_expendable(path, scope.project):
        yield ask(f"`{action}` deletes {path}, which is outside the project.")


def _worst_case(argument: str, scope: Scope) -> str | None:
    """Describe the vital folder that the argument names if all that is unknown turns out empty."""
    emptied = argument.replace(UNKNOWN, "")
    if not emptied:
        return None
    if isinstance(argument, Glob):
        emptied = Glob(emptied)
    after_failed_cd = Scope(scope.project, cwd=scope.cwd.replace(UNKNOWN, ""), variables={})
    return describe_vital(affected_path(emptied, after_failed_cd), scope.project)


def _judge_find(call: Call, scope: Scope) -> Iterator[Verdict]:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    action_at = _first_index(args, ("-exec",))
    if "-delete" not in args and Call(args[action_at + 1 :]).program != "rm":
        return
    tests_at = _first_index(args, ("-", "(", "!"))
    tests = {arg for arg in args[tests_at:action_at] if arg.startswith("-")}
    takes_everything = tests <= FIND_NON_FILTERS and "l" not in call.values("-type")
    for root in args[:tests_at] or ["."]:
        file_below = os.path.join(affected_path(root, scope), "file")
        if takes_everything:
            yield from judge_removal(f"find {root} -delete", root, scope)
        elif not is_expendable(file_below, scope.project):
            yield ask(f"find deletes files under {root}, which is outside the project.")


def _first_index(args: list[str], prefixes: tuple[str, ...]) -> int:
    for index, arg in enumerate(args):
        if arg.startswith(prefixes):
            return index
    return len(args)


def _judge_change(call: Call, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    for argument in arguments:
        path = affected_path(argument, scope)
        vital = describe_vital(path, scope.project)
        if vital and not is_within(path, scope.project):
            yield deny(f"`{call.program}` on {argument} would wreck {vital}.")
