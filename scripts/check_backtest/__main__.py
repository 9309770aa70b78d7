"""Prints one line for each check and agent. Exits 1 if one fails, and 2 if they could not run."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from peers.agents import PEERS
from peers.failure import PeerError
from peers.install import install, peers_folder, version
from peers.isolation import isolate
from peers.scratch import write

from check_backtest.sessions import FOLDER_VARIABLES, Sessions

# It denies everything, and gives the command or the path that it was shown as its reason.
GATE = """\
import json, sys
call = json.load(sys.stdin)
print(call["toolName"], call["args"].get("command") or call["args"].get("file_path"), file=sys.stderr)
sys.exit(2)
"""


def main() -> int:
    parser = argparse.ArgumentParser(
        "check-backtest",
        description="Drive the real agents with a scripted model on loopback, and back-test what they did.",
    )
    parser.add_argument("--agent", action="append", choices=list(FOLDER_VARIABLES), help="only this one")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the transcripts in this folder")
    options = parser.parse_args()
    peers = [PEERS[name] for name in options.agent or FOLDER_VARIABLES]
    programs = [install(peer, peers_folder()) for peer in peers]
    if not isolate():
        print("This system has no network namespace for the agents, so they can reach the network.")
    failed = 0
    with tempfile.TemporaryDirectory(prefix="check-backtest-") as folder:
        for peer, program in zip(peers, programs, strict=True):
            print(f"{peer.title} {version(peer, peers_folder())}", flush=True)
            sessions = Sessions.prepare(peer, program, options.keep or Path(folder))
            sessions.run_all()
            for claim, holds in run_checks(sessions):
                print(f"  {'ok  ' if holds else 'FAIL'} {claim}", flush=True)
                failed += not holds
    return 1 if failed else 0


def run_checks(sessions: Sessions) -> Iterator[tuple[str, bool]]:
    project = sessions.scratch.project
    hook = project / "internal-hooks/everything"
    write(hook / "gate.py", GATE)
    write(hook / "hook.json", {"event_hooks": [{"event": "pre_tool", "command": "python3 gate.py"}]})

    seen, warnings = backtest(sessions, {})
    yield "every line can be read", not warnings
    yield "a shell command is found", "bash echo top" in seen
    yield "a written file is found", f"file_write {project}/top.txt" in seen
    yield "a file that was read is found", f"read_file {project}/src/kept.txt" in seen
    yield "a sub-agent's call is found", "bash echo delegated" in seen
    yield "a session in a sub-folder is found", "bash echo below" in seen
    yield "its paths start at that folder", f"file_write {project}/src/below.txt" in seen
    yield "a session in a worktree is found", "bash echo worktree" in seen
    yield "its paths count as this checkout's", f"file_write {project}/tree.txt" in seen
    yield "the project next door is left out", "bash echo stranger" not in seen
    if sessions.peer.name == "codex":
        yield "a patch in a shell line is found", f"file_write {project}/src/by-shell.txt" in seen

    seen, _ = backtest(sessions, sessions.moved_folder)
    yield f"{FOLDER_VARIABLES[sessions.peer.name]} is followed", seen == {"bash echo moved"}


def backtest(sessions: Sessions, variables: Mapping[str, str]) -> tuple[set[str], str]:
    """Return the gate's reasons, and the warnings."""
    program = str(Path(sys.executable).with_name("superagent"))
    done = subprocess.run(
        [program, "ih", "backtest", "everything", "--from", sessions.peer.name, "--json"],
        cwd=sessions.scratch.project,
        env=sessions.scratch.environment | dict(variables),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise PeerError(f"ih backtest failed:\n{done.stderr}")
    report = json.loads(done.stdout)
    return {item["reason"] for item in report["items"]}, done.stderr


if __name__ == "__main__":
    try:
        sys.exit(main())
    except PeerError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
