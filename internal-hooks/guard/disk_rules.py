"""Rules for commands that overwrite disks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from call import Call
from scope import UNKNOWN, Scope
from verdict import Verdict, ask, deny

DISK = r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|dm-|mapper/|loop|vg[^/]*/|zvol/|k?mem$)"
DISK_WRITERS = {"wipefs", "blkdiscard", "mkswap", "mke2fs", "shred", "tee"}
PARTITIONERS = {"fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted"}
DISKUTIL_ERASES = r"(?i)(apfs )?(erase|secureErase|zero|random|partition|reformat|delete)"


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if _only_inspects(call):
        return
    if call.program == "diskutil" and re.match(DISKUTIL_ERASES, " ".join(call.args)):
        yield deny("diskutil would erase a disk.")
    elif call.program in PARTITIONERS:
        yield ask(f"{call.program} can change a disk's partitions.")
    elif call.program.startswith("mkfs") and UNKNOWN in call.operands()[-1:]:
        yield ask(f"{call.program} formats a device whose name the guard cannot tell.")
    yield from judge_writes(call.program, _written_paths(call), scope)


def _only_inspects(call: Call) -> bool:
    if call.program == "wipefs":
        return call.has("-n", "--no-act") or not call.has("-a", "--all", "-o", "--offset")
    if call.program == "parted" and call.operands()[1:2] in (["print"], ["unit"]):
        return not {"rm", "mklabel", "mkpart", "resizepart"}.intersection(call.args)
    reading_options = {"-l", "--list", "-p", "--print", "--dump", "--json"}
    return call.program in PARTITIONERS and not reading_options.isdisjoint(call.args)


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
        path = scope.path(target)
        if path.startswith("/dev/") and path != "/dev/null" and re.match(DISK, path):
            yield deny(f"{actor} would overwrite the disk {target}.")
