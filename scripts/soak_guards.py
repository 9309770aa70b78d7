"""Calls a tool through guards that log with `tee`, while all cores are busy. No verdict may be lost."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from superagent.app import App, Config
from superagent.core.environment import Environment
from superagent.core.project import project_at
from superagent.ui.plain import PlainConsole

TEE = "exec > >(tee -a out.log) 2> >(tee -a err.log >&2)\n"
# It ends with this script, even if that is killed.
SPINNER = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


class Guard(NamedTuple):
    entry: dict[str, object]
    script: str
    expected: str  # The call's whole result.


DENIED = 'Hook "guard" denied this: Not here.'
GUARDS = {
    "denial": Guard({"event": "pre_tool"}, """echo '{"decision": "deny", "reason": "Not here."}'""", DENIED),
    "reason on stderr": Guard({"event": "pre_tool"}, "echo 'Not here.' >&2; exit 2", DENIED),
    "redaction": Guard({"event": "post_tool", "rewrites": True}, """echo '{"result": "MASK"}'""", "MASK"),
}


async def soak(folder: Path, name: str, calls: int) -> int:
    """Make the calls in an empty folder, and return how many lost their verdict."""
    guard = GUARDS[name]
    hook = folder / "project/internal-hooks/guard"
    hook.mkdir(parents=True)
    (hook / "guard.sh").write_text(TEE + guard.script)
    (hook / "hook.json").write_text(json.dumps({"event_hooks": [guard.entry | {"command": "bash guard.sh"}]}))
    env = Environment({"HOME": str(folder / "home"), "PATH": os.environ["PATH"]})
    app = App(Config(project_at(folder / "project", env), activate=["guard"]), PlainConsole(ask=False))
    await app.start()
    lost = 0
    try:
        for _ in range(calls):
            result = await app.agent.pipeline.call("echo", {"text": "secret"}, quiet=True)
            if result.text != guard.expected:
                lost += 1
    finally:
        await app.close()
    return lost


@contextmanager
def busy_cores() -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", SPINNER]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak-guards", description=__doc__)
    parser.add_argument("--calls", type=int, default=1000, help="calls through each guard (default: 1000)")
    calls = parser.parse_args().calls

    total_lost = 0
    print("| Guard | Calls | Lost |\n|---|--:|--:|")
    with busy_cores():
        for name in GUARDS:
            with tempfile.TemporaryDirectory() as folder:
                lost = asyncio.run(soak(Path(folder), name, calls))
            print(f"| {name} | {calls} | {lost} |", flush=True)
            total_lost += lost
    if total_lost:
        raise SystemExit("A verdict was lost.")


if __name__ == "__main__":
    main()
