"""Prints one line for each check and agent. Exits 1 if one fails, and 2 if they could not run."""

import argparse
import sys
import tempfile
from pathlib import Path

from peers.agents import PEERS
from peers.failure import PeerError
from peers.install import FOLDER_VARIABLE, install, peers_folder, version
from peers.isolation import isolate

from check_agents.checks import PARTS
from check_agents.stage import Stage

AGENTS = ("claude", "codex", "gemini", "copilot", "opencode", "pi")


def main() -> int:
    parser = argparse.ArgumentParser(
        "check-agents",
        description="Export a hook to the real agents, and drive each with a scripted model on loopback.",
        epilog=f"The agents are installed in {peers_folder()}; {FOLDER_VARIABLE} names another folder.",
    )
    parser.add_argument("--agent", action="append", choices=AGENTS, help="only this one (repeatable)")
    parser.add_argument("--part", action="append", choices=PARTS, help="only these checks (repeatable)")
    arguments = parser.parse_args()
    peers = [PEERS[name] for name in arguments.agent or AGENTS]
    programs = [install(peer, peers_folder()) for peer in peers]
    if not isolate():
        print("This system has no network namespace for the agents, so they can reach the network.")
    failed = 0
    for peer, program in zip(peers, programs, strict=True):
        print(f"{peer.title} {version(peer, peers_folder())}", flush=True)
        with tempfile.TemporaryDirectory(prefix="check-agents-", ignore_cleanup_errors=True) as folder:
            for part in arguments.part or PARTS:
                failed += _run_part(Stage(peer, program, Path(folder), part), part)
    return 1 if failed else 0


def _run_part(stage: Stage, part: str) -> int:
    """Print each check, and return how many failed."""
    failed = 0
    try:
        for claim, holds in PARTS[part](stage):
            print(f"  {'ok  ' if holds else 'FAIL'} {part}: {claim}", flush=True)
            failed += not holds
    finally:
        stage.close()
    return failed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except PeerError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
