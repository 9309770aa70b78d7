"""Rules for commands that destroy files, disks or the running system."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from call import Call
from scope import UNKNOWN, Glob, Scope
from verdict import Verdict, ask, deny

SYSTEM_FOLDER = re.compile(
    r"/(bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr(/(bin|lib|local|share))?|var(/lib)?"
    r"|applications|library|system|users|volumes|private(/(etc|var))?)"
)
DISK = re.compile(r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|dm-|mapper/|loop)")
DISK_WRITERS = {"wipefs", "blkdiscard", "mkswap", "mke2fs", "shred", "tee"}
PARTITIONERS = {"fdisk", "sfdisk", "gdisk", "sgdisk", "parted"}
EVERYTHING = re.compile(r"(^|/)(\*+/?)+$|(^|/)\.\*$")
FIND_NON_FILTERS = {"-delete", "-depth", "-mindepth", "-maxdepth", "-type", "-xdev", "-print"}

# Commands that are sometimes right, but never casually: the program and its leading operands.
RISKY = {
    "shutdown": "stops the machine",
    "reboot": "restarts the machine",
    "halt": "stops the machine",
    "poweroff": "stops the machine",
    "systemctl reboot": "restarts the machine",
    "systemctl poweroff": "stops the machine",
    "dropdb": "deletes a database",
    "terraform destroy": "deletes infrastructure",
    "docker system prune": "deletes containers and images",
    "docker volume prune": "deletes stored data",
    "kubectl delete namespace": "deletes everything in a namespace",
    "gh repo delete": "deletes a repository",
}


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.program == "rm":
        yield from _judge_rm(call, scope)
    elif call.program == "find":
        yield from _judge_find(call, scope)
    elif call.program == "mv" and not call.has("-t", "--target-directory"):
        yield from _judge_change(call, call.operands()[:-1], scope)
    elif call.program in ("chmod", "chown", "chgrp") and call.has("-R", "--recursive"):
        yield from _judge_change(call, call.operands()[1:], scope)
    yield from _judge_disks(call, scope)
    yield from _judge_risky(call)


def _vital(path: str, project: str) -> str | None:
    """What makes this folder one that must never be deleted. macOS ignores case, so this does."""
    path, project = path.lower(), project.lower()
    home = os.path.realpath(os.path.expanduser("~")).lower()
    if path == "/":
        return "the whole file system"
    if path == project:
        return "the whole project"
    if path == home:
        return "the home folder"
    if project.startswith(path + "/"):
        return "a folder that holds the project"
    if home.startswith(path + "/") or SYSTEM_FOLDER.fullmatch(path):
        return "a system folder"
    return "the project's git history" if path == project + "/.git" else None


def _target(argument: str, scope: Scope) -> str:
    """The real path that is lost. `dir/*` loses dir; a symlink without a slash only itself."""
    if isinstance(argument, Glob) and EVERYTHING.search(argument):
        argument = EVERYTHING.sub(r"\1\3", argument) + "./"
    folder, name = os.path.split(os.path.join(scope.cwd, argument))
    return scope.path(os.path.join(os.path.realpath(folder), name))


def _judge_rm(call: Call, scope: Scope) -> Iterator[Verdict]:
    recursive = call.has("-r", "-R", "--recursive")
    for argument in filter(None, call.operands()):
        if recursive:
            yield from _judge_removal(f"rm -r {argument}", argument, scope)
        elif isinstance(argument, Glob) and _vital(path := _target(argument, scope), scope.project):
            yield ask(f"`rm {argument}` deletes every file in {path}.")


def _judge_removal(action: str, argument: str, scope: Scope) -> Iterator[Verdict]:
    path = _target(argument, scope)
    if_empty = type(argument)(argument.replace(UNKNOWN, ""))
    if_cd_fails = Scope(scope.project, scope.cwd.replace(UNKNOWN, ""), {})
    if vital := _vital(path, scope.project):
        yield deny(f"`{action}` would delete {vital}.")
    elif if_empty and (vital := _vital(_target(if_empty, if_cd_fails), scope.project)):
        yield ask(f"`{action}` would delete {vital} if a variable is empty or a cd fails.")
    elif not _is_expendable(path, scope.project):
        yield ask(f"`{action}` deletes {path}, which is outside the project.")


def _is_expendable(path: str, project: str) -> bool:
    home = os.path.realpath(os.path.expanduser("~"))
    if path.startswith(project + "/"):
        return True
    temporary = ["/tmp", "/var/tmp", os.environ.get("TMPDIR") or "/tmp"]
    in_temporary = any(path.startswith(os.path.realpath(each) + "/") for each in temporary)
    return in_temporary and not path.startswith(home + "/")


def _judge_find(call: Call, scope: Scope) -> Iterator[Verdict]:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    action = next((i for i, arg in enumerate(args) if arg in ("-exec", "-execdir")), len(args))
    if "-delete" not in args and Call(args[action + 1 :]).program != "rm":
        return
    first_test = next(i for i, arg in enumerate(args) if arg.startswith(("-", "(", "!")))
    tests = {arg for arg in args[first_test:action] if arg.startswith("-")}
    for root in args[:first_test] or ["."]:
        if tests <= FIND_NON_FILTERS and "l" not in call.values("-type"):
            yield from _judge_removal(f"find {root} -delete", root, scope)
        elif not _is_expendable(os.path.join(_target(root, scope), "file"), scope.project):
            yield ask(f"find deletes files under {root}, which is outside the project.")


def _judge_change(call: Call, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    for argument in arguments:
        path = _target(argument, scope)
        inside = (path + "/").startswith(scope.project + "/")
        if not inside and (vital := _vital(path, scope.project)):
            yield deny(f"`{call.program}` on {argument} would wreck {vital}.")


def _judge_disks(call: Call, scope: Scope) -> Iterator[Verdict]:
    targets = []
    if call.program == "dd":
        targets = [arg[3:] for arg in call.args if arg.startswith("of=")]
    elif call.program == "cp":
        targets = call.operands()[-1:]
    elif call.program in DISK_WRITERS or call.program.startswith(("mkfs", "newfs")):
        targets = call.operands()
    elif call.program == "diskutil" and re.match(r"(?i)erase|zero|partition", " ".join(call.args)):
        yield deny("diskutil would erase a disk.")
    elif call.program in PARTITIONERS and not call.has("-l", "--list"):
        yield ask(f"{call.program} can change a disk's partitions.")
    yield from judge_device_writes(call.program, targets, scope)


def judge_device_writes(actor: str, targets: list[str], scope: Scope) -> Iterator[Verdict]:
    for target in targets:
        if DISK.match(scope.path(target)):
            yield deny(f"{actor} would overwrite the disk {target}.")


def _judge_risky(call: Call) -> Iterator[Verdict]:
    if call.has("--help", "--dry-run"):
        return
    words = [call.program, *call.operands()]
    for length in (1, 2, 3):
        if (start := " ".join(words[:length])) in RISKY:
            yield ask(f"`{start}` {RISKY[start]}.")
    if call.program == "crontab" and call.has("-r"):
        yield ask("`crontab -r` deletes every cron job.")
    if call.program == "kill" and "-1" in call.args[1:]:
        yield ask("`kill -1` as a target ends every process of this user.")
