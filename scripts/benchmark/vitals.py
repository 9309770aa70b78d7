"""What the system says of a running process."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Family(NamedTuple):
    own_mb: float  # Resident.
    descendants_mb: float
    descendants: int  # Zombies too.


def family(pid: int) -> Family:
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [tuple(map(int, line.split())) for line in table.splitlines()]
    members = [pid]
    for member in members:
        members += [child for child, parent, _ in rows if parent == member]
    sizes = {each: kilobytes / 1024 for each, _, kilobytes in rows}
    return Family(sizes[pid], sum(sizes[each] for each in members[1:]), len(members) - 1)


def open_files(pid: int) -> int:
    if sys.platform == "linux":
        return len(os.listdir(f"/proc/{pid}/fd"))
    return subprocess.check_output(["lsof", "-a", "-p", str(pid), "-d", "0-99999", "-Ff"]).count(b"\nf")


def cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":  # There, ps counts whole seconds.
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")
    minutes, seconds = subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)]).split(b":")
    return int(minutes) * 60 + float(seconds)
