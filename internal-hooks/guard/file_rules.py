"""Rules for commands that delete, empty or overwrite files."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Iterator

import paths
import permission_rules
from call import Call, unwrap
from scope import UNKNOWN, Glob, Scope
from verdict import Verdict, ask, deny

REMOVERS = {"rm", "unlink", "rimraf", "srm"}
SHREDDERS = {"shred", "srm", "wipe"}
PERMISSION_CHANGERS = {"chmod", "chown", "chgrp", "setfacl"}
FIND_ACTIONS = ("-exec", "-ok")
FIND_NON_FILTERS = {"-delete", "-depth", "-mindepth", "-maxdepth", "-type", "-xdev", "-print", "-print0"}
RSYNC_VALUES = "-e --rsh --exclude --include --filter -f --exclude-from --files-from --backup-dir"
MAX_GLOB_MATCHES = 200


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.program in SHREDDERS:
        yield from judge_emptying(call.program, call.operands("-n -s --iterations --size"), scope)
    if call.program in REMOVERS:
        yield from _judge_rm(call, scope)
    elif call.program == "find" and _find_deletes(call):
        yield from _judge_find(call, scope)
    elif call.program in ("fd", "fdfind"):
        yield from _judge_fd(call)
    elif call.program == "truncate":
        yield from _judge_truncate(call, scope)
    elif call.program == "rsync":
        yield from _judge_rsync(call, scope)
    elif call.program == "mv":
        yield from _judge_move(call, scope)
    elif call.program in PERMISSION_CHANGERS:
        yield from permission_rules.judge(call, scope)
    elif call.program in ("cp", "ln", "dd", "tee"):
        yield from _judge_overwrite(call, scope)


def _judge_rm(call: Call, scope: Scope) -> Iterator[Verdict]:
    recursive = call.program == "rimraf" or call.has("-r", "-R", "--recursive")
    for argument in call.operands():
        if not argument:
            continue
        if recursive:
            yield from judge_removal(f"rm -r {argument}", argument, scope)
            continue
        yield from judge_file_loss(call.program, [argument], scope)
        if isinstance(argument, Glob):
            path = paths.affected_path(argument, scope)
            if paths.describe_vital(path, scope.project) or _holds_work(path, scope):
                yield ask(f"`rm {argument}` deletes every matching file.")
        else:
            yield from _judge_single_file(argument, scope)


def _judge_single_file(argument: str, scope: Scope) -> Iterator[Verdict]:
    """Judge the deletion of a file that git is unlikely to hold."""
    path = paths.affected_path(argument, scope)
    if paths.is_disposable(path, scope) or paths.describe_protected(path, scope):
        return
    if paths.is_database(path):
        yield ask(f"This deletes {argument}, which is a database or a backup.")
    elif os.path.isfile(path) and not os.path.islink(path) and not paths.is_within(path, scope.project):
        yield ask(f"This deletes {path}, which is outside the project.")


def judge_removal(action: str, argument: str, scope: Scope) -> Iterator[Verdict]:
    """Judge the loss of a folder with everything in it."""
    path = paths.affected_path(argument, scope)
    if scope.is_remote and paths.is_within(path, scope.project):
        if not paths.is_disposable(path, scope):
            yield ask(f"`{action}` deletes files on another machine or in a container.")
        return
    vital = paths.describe_vital(path, scope.project)
    if vital:
        yield deny(f"`{action}` would delete {vital}.")
        return
    vital = _worst_case(argument, scope)
    if vital:
        yield ask(f"`{action}` would delete {vital} if a variable is empty or a cd fails.")
    elif paths.is_disposable(path, scope):
        return
    elif not paths.is_within(path, scope.project):
        yield ask(f"`{action}` deletes {path}, which is outside the project.")
    elif paths.describe_protected(path, scope):
        yield from judge_file_loss(f"`{action}`", [argument], scope)
    elif any(_holds_work(match, scope) for match in _matches(argument, path, scope)):
        yield ask(f"`{action}` deletes files that are not build output.")


def _matches(argument: str, path: str, scope: Scope) -> list[str]:
    if not isinstance(argument, Glob):
        return [path]
    pattern = os.path.join(glob.escape(scope.cwd), argument)
    return [path, *itertools.islice(glob.iglob(pattern), MAX_GLOB_MATCHES)]


def _holds_work(path: str, scope: Scope) -> bool:
    return not paths.is_disposable(path, scope) and paths.looks_like_work(path)


def _worst_case(argument: str, scope: Scope) -> str | None:
    """Describe the vital folder that the argument names if all that is unknown turns out empty."""
    emptied = argument.replace(UNKNOWN, "")
    if not emptied:
        return None
    if isinstance(argument, Glob):
        emptied = Glob(emptied)
    after_failed_cd = Scope(scope.project, cwd=scope.cwd.replace(UNKNOWN, ""), variables={})
    return paths.describe_vital(paths.affected_path(emptied, after_failed_cd), scope.project)


def judge_file_loss(actor: str, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    """Judge the deletion of single files, which matters only for protected ones."""
    for argument in arguments:
        kind = paths.describe_protected(paths.affected_path(argument, scope), scope)
        if kind:
            yield ask(f"{actor} would destroy {argument}, which is {kind}.")


def judge_replacement(actor: str, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    """Judge writing over files. Adding a new file to a system folder loses nothing."""
    for argument in arguments:
        path = scope.path(argument)
        if os.path.isfile(path) or paths.is_essential_file(path):
            yield from judge_file_loss(actor, [argument], scope)


def judge_emptying(actor: str, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    """Judge a command whose only purpose is to destroy the content of these files."""
    for argument in arguments:
        path = scope.path(argument)
        if not path.startswith("/dev/") and not paths.is_disposable(path, scope):
            yield ask(f"{actor} destroys the content of {argument}.")


def judge_clearing(arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    """Judge `> file`, which is also a way to create an empty file."""
    outside = [argument for argument in arguments if not paths.is_within(scope.path(argument), scope.project)]
    databases = [argument for argument in arguments if paths.is_database(argument)]
    yield from judge_emptying("A redirection", _existing(arguments, scope) + outside + databases, scope)


def judge_piped_removal(call: Call, source: Call, scope: Scope) -> Iterator[Verdict]:
    """Judge `source | xargs rm`, by what the source lists."""
    if call.program not in REMOVERS | SHREDDERS:
        return
    if source.program == "find":
        yield from _judge_find(source, scope)
        return
    folders = ["."]
    if source.program == "ls" and source.operands():
        folders = source.operands()
    listed = [os.path.join(scope.path(folder), "file") for folder in folders]
    if not all(paths.is_disposable(path, scope) for path in listed):
        yield ask(f"`{call.program}` deletes whatever the command before it lists.")


def _find_deletes(call: Call) -> bool:
    action = unwrap(call.args[_first_index(call.args, FIND_ACTIONS) + 1 :])
    if action.program in ("sh", "bash"):
        action = unwrap(" ".join(action.after_options()).split())
    return "-delete" in call.args or action.program in REMOVERS | SHREDDERS | {"truncate"}


def _judge_find(call: Call, scope: Scope) -> Iterator[Verdict]:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    tests_at = _first_index(args, ("-", "(", "!"))
    tests = {arg for arg in args[tests_at : _first_index(args, FIND_ACTIONS)] if arg.startswith("-")}
    takes_everything = tests <= FIND_NON_FILTERS and "l" not in call.values("-type")
    for root in args[:tests_at] or ["."]:
        file_below = os.path.join(paths.affected_path(root, scope), "file")
        if takes_everything:
            yield from judge_removal(f"find {root} -delete", root, scope)
        elif paths.is_disposable(file_below, scope):
            continue
        elif not paths.is_within(file_below, scope.project):
            yield ask(f"find deletes files under {root}, which is outside the project.")
        elif not _finds_only_leftovers(call):
            yield ask(f"find deletes files under {root} that are not build output.")


def _finds_only_leftovers(call: Call) -> bool:
    if "-empty" in call.args or "l" in call.values("-type", "-xtype"):
        return True
    names = []
    for before, test, name in zip(["", *call.args], call.args, call.args[1:]):  # noqa: B905 (Python 3.9)
        if test in ("-name", "-iname", "-path") and before not in ("!", "-not"):
            names.append(name)
    return bool(names) and all(paths.has_disposable_name(name) for name in names)


def _first_index(args: list[str], prefixes: tuple[str, ...]) -> int:
    for index, arg in enumerate(args):
        if arg.startswith(prefixes):
            return index
    return len(args)


def _judge_fd(call: Call) -> Iterator[Verdict]:
    action_at = _first_index(call.args, ("-x", "-X", "--exec"))
    if Call(call.args[action_at + 1 :]).program not in REMOVERS:
        return
    search = Call([call.program, *call.args[:action_at]])
    names = [f"*.{extension}" for extension in search.values("-e", "--extension")]
    names += search.operands("-e --extension -t --type -d")[:1]
    if not any(paths.has_disposable_name(name) for name in names):
        yield ask(f"{call.program} deletes files that are not build output.")


def _judge_truncate(call: Call, scope: Scope) -> Iterator[Verdict]:
    files = call.operands("-s --size -r --reference")
    for size in call.values("-s", "--size"):
        if re.match(r"0+[A-Za-z]*$|[-<]", size):
            yield from judge_emptying("truncate", files, scope)
        elif not size.startswith(("+", ">")):
            yield from judge_emptying("truncate", _existing(files, scope), scope)


def _existing(arguments: list[str], scope: Scope) -> list[str]:
    return [argument for argument in arguments if os.path.isfile(scope.path(argument))]


def _judge_rsync(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.has("-n", "--dry-run", "--list-only", "--help", valued=RSYNC_VALUES):
        return
    operands = call.operands(RSYNC_VALUES)
    emptied = []
    if any(arg.startswith("--del") and arg != "--delay-updates" for arg in call.args):
        emptied += operands[-1:]
    if call.has("--remove-source-files"):
        emptied += operands[:-1]
    for folder in emptied:
        is_remote = ":" in folder.partition("/")[0]
        if is_remote or not paths.is_disposable(paths.affected_path(folder, scope), scope):
            yield ask(f"This rsync deletes files in {folder}.")


def _judge_move(call: Call, scope: Scope) -> Iterator[Verdict]:
    sources = call.operands("-t --target-directory")
    if not call.has("-t", "--target-directory") and sources:
        destination = sources.pop()
        if destination == "/dev/null":
            yield ask("Moving a file to /dev/null destroys it.")
        if not call.keeps_existing_files():
            yield from judge_replacement("mv", [destination], scope)
    yield from permission_rules.judge_vital_change(call, sources, scope)
    yield from judge_file_loss("mv", sources, scope)


def _judge_overwrite(call: Call, scope: Scope) -> Iterator[Verdict]:
    operands = call.operands()
    if call.program == "tee":
        if not call.has("-a", "--append"):
            yield from judge_replacement("tee", operands, scope)
    elif call.program == "dd":
        targets = [arg.removeprefix("of=") for arg in operands if arg.startswith("of=")]
        yield from judge_replacement("dd", targets, scope)
        if {"if=/dev/zero", "if=/dev/null", "if=/dev/random", "if=/dev/urandom"}.intersection(operands):
            yield from judge_emptying("dd", _existing(targets, scope), scope)
    elif call.program == "cp" and operands[:1] == ["/dev/null"]:
        yield from judge_emptying("cp", operands[1:], scope)
    elif call.program == "ln" and operands[:1] == ["/dev/null"] and call.has("-f", "--force"):
        yield from judge_emptying("ln", operands[1:], scope)
    elif len(operands) > 1 and not call.keeps_existing_files():
        yield from judge_replacement(call.program, operands[-1:], scope)
