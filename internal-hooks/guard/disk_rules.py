"""Rules for commands that overwrite disks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from call import Call
from scope import Scope
from verdict import Verdict, ask, deny

DISK = re.compile(r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|dm-|mapper/|loop)")
DISK_WRITERS = {"wipefs", "blkdiscard", "mkswap", "mke2fs", "shred", "tee"}
PARTITIONERS = {"fdisk", "sfdisk", "gdisk", "sgdisk", "parted"}


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.program == "diskutil" and re.match(r"(?i)erase|zero|partition", " ".join(call.args)):
        yield deny("diskutil would erase a disk.")
    elif call.program in PARTITIONERS and not call.has("-l", "--list"):
        yield ask(f"{call.program} can change a disk's partitions.")
    yield from judge_writes(call.program, _written_paths(call), scope)


def _written_paths(call: Call) -> list[str]:
    if call.program == "dd":
        return [arg.removeprefix("of=") for arg in call.args if arg.startswith("of=")]
    if call.program == "cp":
        return call.operands()[-1:]
    if call.program in DISK_WRITERS or call.program.startswith(("mkfs", "newfs")):
        return call.operands()
    return []


def judge_writes(actor: str, targets: list[str], scope: Scope) -> Iterator[Verdict]:
    for target in targets:
        if DISK.match(scope.path(target)):
            yield deny(f"{actor} would overwrite the disk {target}.")
