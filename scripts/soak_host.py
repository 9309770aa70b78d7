"""Many clients call the resident host through real exported entries, while it is killed at seeded moments.

No denial may be lost, no hook may run twice for one event, no reply may reach the wrong client, and the
host's memory must stay level.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from superagent.export.resident.control import host_status, stop_host

CLIENTS = 8
PROJECTS = 3
KILLING_SHARE = 0.3  # The kills fall in this first part of the run, so that one host lives through the rest.
SAMPLES = 10
MAX_GROWTH_MB = 2
MAX_MORE_FILES = 100  # Calls that are running at a sample hold some.
PROGRAM = str(Path(sys.executable).with_name("superagent"))

# Both hooks note each call. Their replies name the call, the project, and the client from its variables.
GATE = """\
read -r payload || exit 1 # The host was killed before it had sent the event.
call=${payload#*'"command":"'}
call=${call%%'"'*}
echo "gate $call" >> "$SUPERAGENT_CWD/ran"
case $call in
*forbidden) echo "Denied <$call $CLIENT $SUPERAGENT_CWD>" >&2; exit 2 ;;
esac
"""
WORKER = """\
import json, os, re, sys
root = os.environ["SUPERAGENT_CWD"]
for line in sys.stdin:
    call = re.search(r"call-[0-9]+-[a-z]+", line)[0]
    with open(f"{root}/ran", "a") as ran:
        ran.write(f"worker {call}\\n")
    reply = json.dumps({"context": f"Seen <{call} {os.environ['CLIENT']} {root}>"})
    print(json.dumps({"id": json.loads(line)["id"], "exit": 0, "stdout": reply}), flush=True)
"""


class Sample(NamedTuple):
    pid: int
    megabytes: float
    open_files: int


class Outcome(NamedTuple):
    answered: int
    blocked_by_kill: int
    kills: int
    served_by_last_host: int
    samples: list[Sample]
    faults: list[str]


class Soak:
    """One run, in an empty folder."""

    def __init__(self, folder: Path, calls: int, kills: int, seed: int) -> None:
        self._settings_folder = folder / "home/.superagent-r"
        self._env = {"HOME": str(folder / "home"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self._roots = [folder.resolve() / f"project{number}" for number in range(PROJECTS)]
        chance = random.Random(seed)
        self._calls = [f"call-{n}-{chance.choice(['harmless', 'forbidden'])}" for n in range(calls)]
        last_kill = int(calls * KILLING_SHARE)
        self._kill_at = set(chance.sample(range(CLIENTS, last_kill), kills))
        self._sample_at = set(range(calls // 2, calls, max(calls // 2 // SAMPLES, 1)))
        self._numbers = iter(range(calls))
        self._lock = threading.Lock()
        self._kills = 0
        self._samples: list[Sample] = []
        self._answered: list[str] = []
        self._blocked: list[str] = []
        self._faults: list[str] = []

    def run(self) -> Outcome:
        with ThreadPoolExecutor(CLIENTS) as pool:
            entries = list(pool.map(self._make_project, self._roots))
            try:
                clients = [pool.submit(self._client, n, entries[n % PROJECTS]) for n in range(CLIENTS)]
                for client in clients:
                    client.result()
            finally:
                last_status = stop_host(self._settings_folder) or {"requests": 0}
        self._check_runs()
        return Outcome(
            answered=len(self._answered),
            blocked_by_kill=len(self._blocked),
            kills=self._kills,
            served_by_last_host=last_status["requests"],
            samples=self._samples,
            faults=self._faults,
        )

    def _make_project(self, root: Path) -> str:
        """Return the shell line of its exported entry."""
        hook = root / "internal-hooks/guard"
        hook.mkdir(parents=True)
        handlers = [
            {"event": "pre_tool", "command": [sys.executable, "-IS", "worker.py"], "mode": "worker"},
            {"event": "pre_tool", "command": "sh gate.sh"},
        ]
        (hook / "hook.json").write_text(json.dumps({"event_hooks": handlers}))
        (hook / "gate.sh").write_text(GATE)
        (hook / "worker.py").write_text(WORKER)
        for words in (["activate", "guard"], ["export", "--agents", "claude"]):
            subprocess.run([PROGRAM, "ih", *words], cwd=root, env=self._env, check=True, capture_output=True)
        settings = json.loads((root / ".claude/settings.local.json").read_text())
        return str(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"])

    def _client(self, client: int, entry: str) -> None:
        root = self._roots[client % PROJECTS]
        while True:
            with self._lock:
                number = next(self._numbers, None)
                if number in self._kill_at:
                    self._kill_host()
                if number in self._sample_at:
                    self._take_sample()
            if number is None:
                return
            call = self._calls[number]
            payload = {
                "hook_event_name": "PreToolUse",
                "session_id": f"session{client}",
                "cwd": str(root),
                "tool_name": "Bash",
                "tool_input": {"command": call},
            }
            done = subprocess.run(
                ["/bin/sh", "-c", entry],
                input=json.dumps(payload),
                cwd=root,
                env=self._env | {"CLIENT": f"client{client}"},
                capture_output=True,
                text=True,
                timeout=120,
            )
            self._judge(call, f"<{call} client{client} {root}>", done)

    def _judge(self, call: str, signature: str, done: subprocess.CompletedProcess[str]) -> None:
        if done.returncode == 2 and "host ended" in done.stderr and not done.stdout:
            self._blocked.append(call)
            return
        if done.returncode != 0:
            self._faults.append(f"{call} failed with code {done.returncode}: {done.stderr}")
            return
        self._answered.append(call)
        reply = json.loads(done.stdout).get("hookSpecificOutput", {})
        is_denied = reply.get("permissionDecision") == "deny"
        if is_denied != call.endswith("forbidden"):
            self._faults.append(f"{call} got the wrong decision: {done.stdout}")
        text = reply.get("permissionDecisionReason" if is_denied else "additionalContext", "")
        if signature not in text:
            self._faults.append(f"{call} got another client's reply: {done.stdout}")

    def _check_runs(self) -> None:
        runs: Counter[str] = Counter()
        for root in self._roots:
            runs.update((root / "ran").read_text().splitlines())
        self._faults += [f"{run} ran {times} times." for run, times in runs.items() if times > 1]
        for call in self._answered:
            for hook in ("worker", "gate"):
                if not runs[f"{hook} {call}"]:
                    self._faults.append(f"{hook} did not run for {call}, which was answered.")
        if len(self._blocked) > self._kills * CLIENTS:
            self._faults.append(f"{len(self._blocked)} calls were blocked by only {self._kills} kills.")

    def _kill_host(self) -> None:
        status = host_status(self._settings_folder)
        if status:
            os.kill(status["pid"], signal.SIGKILL)
            self._kills += 1

    def _take_sample(self) -> None:
        status = host_status(self._settings_folder)
        if status is None:
            return
        pid = status["pid"]
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])
        open_files = len(list(Path(f"/proc/{pid}/fd").glob("*")))  # None are seen without /proc.
        self._samples.append(Sample(pid, int(kilobytes) / 1024, open_files))


def growth_faults(samples: list[Sample]) -> list[str]:
    if len({sample.pid for sample in samples}) != 1:
        return ["No one host lived through the second half of the run."]
    faults = []
    if samples[-1].megabytes > samples[0].megabytes + MAX_GROWTH_MB:
        faults.append("The host's memory grew.")
    if samples[-1].open_files > samples[0].open_files + MAX_MORE_FILES:
        faults.append("The host's open files grew.")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak-host", description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000, help="in all (default: 10000)")
    parser.add_argument("--kills", type=int, default=20, help="of the host (default: 20)")
    parser.add_argument("--seed", type=int, default=1, help="for the calls and the kills (default: 1)")
    options = parser.parse_args()
    if not 0 <= options.kills <= options.calls * KILLING_SHARE - CLIENTS - 1:
        parser.error("--calls is too small for that many --kills.")

    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="soak-", ignore_cleanup_errors=True) as folder:
        outcome = Soak(Path(folder), options.calls, options.kills, options.seed).run()
    faults = outcome.faults + growth_faults(outcome.samples)
    print(f"{CLIENTS} clients in {PROJECTS} projects, {time.monotonic() - started:.0f} s.")
    print(f"{outcome.answered:,} calls answered, {outcome.blocked_by_kill} blocked by {outcome.kills} kills.")
    print(f"The last host served {outcome.served_by_last_host:,}. In the second half of the run:")
    print("  MB:        ", " ".join(f"{sample.megabytes:.1f}" for sample in outcome.samples))
    print("  Open files:", " ".join(str(sample.open_files) for sample in outcome.samples))
    print("\n".join(faults[:20]) or "No fault.")
    raise SystemExit(int(bool(faults)))


if __name__ == "__main__":
    main()
