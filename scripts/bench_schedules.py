"""Measures a real REPL with 50 jobs: its idle CPU, and how late a due job's line reaches the terminal.

From the checkout: .venv/bin/python -m scripts.bench_schedules
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from superagent.project import find_project
from tests.support.files import write
from tests.support.schedules import cron
from tests.support.terminal import Terminal

JOBS, REMINDERS, IDLE_SECONDS = 50, 20, 60
GAP_SECONDS = 1.37  # No multiple of the scheduler's poll, so that every phase is sampled.


def cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    minutes, seconds = subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)]).split(b":")
    return 60 * int(minutes) + float(seconds)


def idle(terminal: Terminal, seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        terminal.wait_until(lambda: True)
        time.sleep(0.1)


def main(folder: Path) -> None:
    os.environ["HOME"] = str(folder)
    os.environ.pop("SUPERAGENT_HOME", None)
    project = find_project(write(folder / "project" / "README", "").parent)

    def schedule(jobs: list[dict[str, str]]) -> None:
        rest = [{"prompt": f"job {number}", "cron": "@yearly"} for number in range(JOBS - len(jobs))]
        write(project.root / ".agent" / "cron.json", {"jobs": jobs + rest})
        cron(project, "approve", "all")

    schedule([])
    with Terminal(project) as terminal:
        terminal.wait_for_prompt()
        idle(terminal, 5)
        before = cpu_seconds(terminal.process.pid)
        idle(terminal, IDLE_SECONDS)
        share = (cpu_seconds(terminal.process.pid) - before) / IDLE_SECONDS
        print(f"idle with {JOBS} jobs: {share:.2%} of a core over {IDLE_SECONDS} s")

        dues = [time.time() + 5 + number * GAP_SECONDS for number in range(REMINDERS)]
        times = [datetime.fromtimestamp(due, UTC).isoformat() for due in dues]
        schedule([{"prompt": f"/context n{number}.", "at": at} for number, at in enumerate(times)])
        late = []
        for number, due in enumerate(dues):
            terminal.wait_until(lambda number=number: f"job → /context n{number}." in terminal.raw)
            late.append(1000 * (time.time() - due))
        print(
            f"due to start: median {statistics.median(late):.0f} ms, worst {max(late):.0f} ms of {len(late)}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
